groups:
  - name: stepprobe
    rules:
      - alert: ForecastsMiscalibrated
        expr: stepprobe_miscalibrated == 1 or stepprobe_drift == 1
        labels:
          severity: page
        annotations:
          summary: The model's probabilities no longer match what happens.
      - alert: RecordsRejected
        expr: increase(stepprobe_rejected_total[15m]) > 0
        labels:
          severity: ticket
        annotations:
          summary: Some lines of the log could not be read. The monitor's own log names them.
      - alert: MonitorDown
        expr: up{job="stepprobe"} == 0
        for: 5m
        labels:
          severity: page
        annotations:
          summary: Nobody is checking the model.
