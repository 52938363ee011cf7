"""What the daemons share: options, configuration files, signals and discovery."""
