# Prometheus rules. docs/runbook.md has a section for each alert.
groups:
  - name: claimsieve
    rules:
      - alert: ClaimsieveBankStale
        expr: max by (bank) (claimsieve_bank_stale_seconds) > 120
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "Bank {{ $labels.bank }} is answered from an old snapshot"

      # An entry with no past counts as having matched nothing, so a bad new one fires too.
      - alert: ClaimsieveEntrySurge
        expr: |
          sum by (bank, entry) (increase(claimsieve_entry_matches_total{state="active"}[10m])) > 50
          unless
          sum by (bank, entry) (rate(claimsieve_entry_matches_total{state="active"}[10m]))
            < 10 * sum by (bank, entry) (rate(claimsieve_entry_matches_total{state="active"}[6h] offset 30m))
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "Entry {{ $labels.entry }} flags ten times as many posts as before"

      - alert: ClaimsieveFailing
        expr: |
          sum(rate(claimsieve_calls_total{method=~".*Classify", code=~"UNAVAILABLE|INTERNAL|DEADLINE_EXCEEDED"}[5m]))
            > 0.01 * sum(rate(claimsieve_calls_total{method=~".*Classify"}[5m]))
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Over 1% of Classify calls fail

      - alert: ClaimsieveRefusing
        expr: |
          sum(rate(claimsieve_calls_total{method="Classify", code="RESOURCE_EXHAUSTED"}[5m]))
            > 0.05 * sum(rate(claimsieve_calls_total{method="Classify"}[5m]))
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Over 5% of Classify calls are refused for load or rate

      - alert: ClaimsieveSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(claimsieve_call_seconds_bucket{method="Classify"}[5m]))) > 1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: Classify's 95th percentile is over a second

      - alert: ClaimsieveBankEmpty
        expr: |
          max by (bank) (claimsieve_bank_active_entries) == 0
          and on (bank) sum by (bank) (rate(claimsieve_verdicts_total[5m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Bank {{ $labels.bank }} gets posts but has no active entry"

      - alert: ClaimsieveTokensFileBroken
        expr: min(claimsieve_tokens_file_sound) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The tokens file cannot be read, so no change to it has taken effect

      - alert: ClaimsieveDown
        expr: absent(claimsieve_running_posts)
        for: 3m
        labels: {severity: page}
        annotations:
          summary: No gateway is being scraped
