# Alerting rules for Prometheus: name this file in its `rule_files`.
groups:
  - name: taut
    rules:
      - alert: TautTicksLate
        expr: rate(taut_overruns_total[5m]) > 0.01 * rate(taut_tick_seconds_count[5m])
        annotations:
          summary: The server has too little CPU for its worlds
      - alert: TautWorldNeedsAttention
        expr: taut_world_condition{condition=~"halted|storage_failing|not_served"}
        annotations:
          summary: "World {{ $labels.world }} is {{ $labels.condition }}"
      - alert: TautMemoryShort
        expr: taut_memory_bytes > 0.9 * taut_memory_limit_bytes
        annotations:
          summary: Worlds will soon be unable to grow
      - alert: TautCredentialsStale
        expr: taut_credentials_stale == 1
        annotations:
          summary: A token that was meant to be revoked may still work
      - alert: TautCertificateExpiring
        expr: taut_certificate_expiry_timestamp_seconds - time() < 7 * 86400
        annotations:
          summary: The certificate is not being renewed
