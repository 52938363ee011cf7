# Prometheus rules, for daemons that are scraped as the job "gameod".
groups:
  - name: gameod
    rules:
      - alert: GameodDown
        expr: up{job="gameod"} == 0 or absent(up{job="gameod"})
        for: 1m
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: GameodUnhealthy
        expr: gameod_healthy == 0
        for: 1m
        annotations:
          summary: "/healthz of {{ $labels.instance }} says why"
      - alert: GameodCannotWrite
        expr: gameod_write_failing == 1
        annotations:
          summary: "{{ $labels.instance }} cannot write its {{ $labels.file }}"
      - alert: GameodLogLinesDropped
        expr: increase(gameod_log_lines_dropped_total[10m]) > 0
        annotations:
          summary: "the log of {{ $labels.instance }} has a full disk, or nobody reads it"
      - alert: GameodCertificateExpires
        expr: gameod_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        annotations:
          summary: "renew the certificate of {{ $labels.instance }}, and send SIGHUP"
      - alert: GameodMirrorMissing
        expr: gameod_mirrors < max_over_time(gameod_mirrors[1d])
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} has fewer mirrors than it had"
      - alert: GameodSlowUpdates
        expr: avg_over_time(gameod_sur[1m]) < 8
        annotations:
          summary: "players at {{ $labels.instance }} see each other late"
      - alert: GameodBusy
        expr: rate(process_cpu_seconds_total{job="gameod"}[1m]) > 0.8
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} needs most of its core"
      - alert: GameodRoomFault
        expr: increase(gameod_room_faults_total[10m]) > 0
        annotations:
          summary: "an exception has ended a room at {{ $labels.instance }}"
      - alert: GameodEtcdLost
        expr: gameod_etcd_up == 0
        for: 2m
        annotations:
          summary: "{{ $labels.instance }} does not share its list"
