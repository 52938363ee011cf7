"""What every experiment uses: options, worker processes, intervals, results and plots."""
