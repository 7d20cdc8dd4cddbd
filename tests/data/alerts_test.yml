rule_files: [../../deploy/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'stoker_gpu_state{UUID="a",gpu="0",hostname="n",state="held but idle"}', values: 1x70}
      - {series: 'stoker_gpu_state{UUID="b",gpu="1",hostname="n",state="held but idle"}', values: 0x70}
      - {series: 'stoker_gpu_state{UUID="b",gpu="1",hostname="n",state="likely hung"}', values: 0x10 1x60}
      - {series: 'stoker_gpu_user_share{UUID="a",gpu="0",hostname="n",user="alice"}', values: 1x70}
      - {series: 'stoker_gpu_user_share{UUID="b",gpu="1",hostname="n",user="bob"}', values: 1x70}
      - {series: 'stoker_gpus{hostname="n"}', values: 2x20 1x50}
    alert_rule_test:
      - {eval_time: 12m, alertname: GpuLikelyHung}
      - eval_time: 20m
        alertname: GpuLikelyHung
        exp_alerts:
          - exp_labels: {UUID: b, gpu: "1", hostname: "n", state: likely hung, severity: critical}
            exp_annotations: {summary: GPU 1 of n looks busy and does no work}
      - eval_time: 65m
        alertname: GpuHeldButIdle
        exp_alerts:
          - exp_labels: {UUID: a, gpu: "0", hostname: "n", user: alice, severity: warning}
            exp_annotations: {summary: alice has held GPU 0 of n idle for an hour}
      - eval_time: 30m
        alertname: GpuMissing
        exp_alerts:
          - exp_labels: {hostname: "n", severity: critical}
            exp_annotations: {summary: "A GPU of n, or its driver, has stopped answering"}
