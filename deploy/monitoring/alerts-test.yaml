rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a bank goes stale, and a brief lag is let pass
    interval: 1m
    input_series:
      - {series: 'claimsieve_bank_stale_seconds{bank="default"}', values: 0 0+60x10}
      - {series: 'claimsieve_bank_stale_seconds{bank="lagged"}', values: 0 0 0 0 0 0 0 0 130 0}
    alert_rule_test:
      - {eval_time: 2m, alertname: ClaimsieveBankStale}
      - eval_time: 8m
        alertname: ClaimsieveBankStale
        exp_alerts:
          - exp_labels: {bank: default, severity: page}
            exp_annotations: {summary: Bank default is answered from an old snapshot}

  - name: a quiet entry and a new one surge; a busy one, a small one and one in shadow do not
    interval: 1m
    input_series:
      - {series: 'claimsieve_entry_matches_total{bank="b", entry="quiet", state="active"}', values: 0+1x420 460+40x20}
      - {series: 'claimsieve_entry_matches_total{bank="b", entry="new", state="active"}', values: _x420 1+40x20}
      - {series: 'claimsieve_entry_matches_total{bank="b", entry="busy", state="active"}', values: 0+40x440}
      - {series: 'claimsieve_entry_matches_total{bank="b", entry="small", state="active"}', values: _x420 1+2x20}
      - {series: 'claimsieve_entry_matches_total{bank="b", entry="tried", state="shadow"}', values: _x420 1+40x20}
    alert_rule_test:
      - {eval_time: 415m, alertname: ClaimsieveEntrySurge}
      - eval_time: 432m
        alertname: ClaimsieveEntrySurge
        exp_alerts:
          - exp_labels: {bank: b, entry: quiet, severity: page}
            exp_annotations: {summary: Entry quiet flags ten times as many posts as before}
          - exp_labels: {bank: b, entry: new, severity: page}
            exp_annotations: {summary: Entry new flags ten times as many posts as before}

  - name: failures page, and callers' own mistakes do not
    interval: 1m
    input_series:
      - {series: 'claimsieve_calls_total{method="Classify", code="OK"}', values: 0+100x30}
      - {series: 'claimsieve_calls_total{method="Classify", code="INVALID_ARGUMENT"}', values: 0+50x30}
      - {series: 'claimsieve_calls_total{method="Classify", code="UNAVAILABLE"}', values: 0x15 10+10x15}
    alert_rule_test:
      - {eval_time: 14m, alertname: ClaimsieveFailing}
      - eval_time: 25m
        alertname: ClaimsieveFailing
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: Over 1% of Classify calls fail}
