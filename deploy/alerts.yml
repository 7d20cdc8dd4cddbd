# Name this file under rule_files in prometheus.yml.
groups:
  - name: stoker
    rules:
      - alert: GpuLikelyHung
        expr: stoker_gpu_state{state="likely hung"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.hostname }} looks busy and does no work"
      - alert: GpuHeldButIdle
        expr: stoker_gpu_user_share and on (instance, UUID) stoker_gpu_state{state="held but idle"} == 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.user }} has held GPU {{ $labels.gpu }} of {{ $labels.hostname }} idle for an hour"
      - alert: GpuThrottledByHeat
        expr: stoker_gpu_throttled{reason="heat"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.hostname }} is slowed by heat"
      - alert: GpuMissing
        expr: stoker_gpus < max_over_time(stoker_gpus[1d])
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A GPU of {{ $labels.hostname }}, or its driver, has stopped answering"
