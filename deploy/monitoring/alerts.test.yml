# For `promtool test rules`. Each series has a sample a minute. A check with no exp_alerts expects none.
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: a message ages until retention drops it
    interval: 1m
    input_series:
      - series: tidings_subscription_oldest_unacked_message_age_seconds{subscription_id="billing"}
        values: 0+60x10 0x20
      - series: tidings_subscription_retention_seconds{subscription_id="billing"}
        values: 600x30
      - series: tidings_subscription_expired_message_count_total{subscription_id="billing"}
        values: 4x10 5x20
    alert_rule_test:
      - { alertname: TidingsMessagesNearRetention, eval_time: 7m }
      - alertname: TidingsMessagesNearRetention
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: warning, subscription_id: billing }
            exp_annotations:
              summary: The oldest message of billing has used 80% of its retention. Consume it, or raise retention.
      - { alertname: TidingsMessagesExpired, eval_time: 10m }
      - alertname: TidingsMessagesExpired
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: critical, subscription_id: billing }
            exp_annotations:
              summary: Retention has dropped unacknowledged messages of billing.
      - { alertname: TidingsMessagesExpired, eval_time: 27m }

  - name: dead letters are held
    interval: 1m
    input_series:
      - series: tidings_subscription_held_dead_letters{subscription_id="billing"}
        values: 0x4 3x10
    alert_rule_test:
      - { alertname: TidingsDeadLettersHeld, eval_time: 9m }
      - alertname: TidingsDeadLettersHeld
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, subscription_id: billing }
            exp_annotations:
              summary: billing holds 3 dead letters that its dead-letter topic does not take. `tidings subscriptions describe` says why.

  - name: one subscription is stuck for changing reasons, and another is paused
    interval: 1m
    input_series:
      - series: tidings_subscription_stuck{subscription_id="billing", reason="repeated_nacks"}
        values: 1x7 stale
      - series: tidings_subscription_stuck{subscription_id="billing", reason="no_subscriber"}
        values: _x8 1x10
      - series: tidings_subscription_stuck{subscription_id="audit", reason="paused"}
        values: 1x20
    alert_rule_test:
      - { alertname: TidingsSubscriptionStuck, eval_time: 14m }
      - alertname: TidingsSubscriptionStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: warning, subscription_id: billing }
            exp_annotations:
              summary: billing is stuck. `tidings subscriptions describe` says why.

  - name: a key is disabled
    interval: 1m
    input_series:
      - series: tidings_topic_stopped{topic_id="orders"}
        values: 0 0 1 1
    alert_rule_test:
      - { alertname: TidingsTopicStopped, eval_time: 2m }
      - alertname: TidingsTopicStopped
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, topic_id: orders }
            exp_annotations:
              summary: orders is stopped by its encryption key or its storage policy.

  - name: the broker goes away
    interval: 1m
    input_series:
      - series: up{job="tidings"}
        values: 1 0 0 0
      - series: up{job="other"}
        values: 0 0 0 0
    alert_rule_test:
      - { alertname: TidingsDown, eval_time: 2m }
      - alertname: TidingsDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, job: tidings }
            exp_annotations:
              summary: Prometheus cannot scrape the broker.

  - name: the disk fills
    interval: 1m
    input_series:
      - series: tidings_disk_size_bytes
        values: 1000x20
      - series: tidings_disk_reserve_bytes
        values: 50x20
      - series: tidings_disk_available_bytes
        values: 200-10x20
      - series: tidings_storage_full
        values: 0x15 1x4
    alert_rule_test:
      - { alertname: TidingsDiskNearlyFull, eval_time: 10m }
      - alertname: TidingsDiskNearlyFull
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Under a tenth of the disk is left before publishes are refused.
      - { alertname: TidingsPublishesRefused, eval_time: 15m }
      - alertname: TidingsPublishesRefused
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Publishes are refused for lack of room. Free disk space, or empty a backlog.

  - name: the cap comes near
    interval: 1m
    input_series:
      - series: tidings_storage_limit_bytes
        values: 1000x10
      - series: tidings_storage_used_bytes
        values: 900+10x10
    alert_rule_test:
      - { alertname: TidingsStorageNearLimit, eval_time: 5m }
      - alertname: TidingsStorageNearLimit
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The broker stores over nine tenths of its max-stored.

  - name: commits fail, and later reads hang
    interval: 1m
    input_series:
      - series: tidings_storage_healthy
        values: 1 0 0 1x5
      - series: tidings_scrape_unread_resources
        values: 0x4 2x3
    alert_rule_test:
      - alertname: TidingsStorageFailing
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Storage fails or hangs. The broker's log says how.
      - { alertname: TidingsStorageFailing, eval_time: 4m }
      - alertname: TidingsStorageFailing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Storage fails or hangs. The broker's log says how.

  - name: hourly backups stop, while those on request are not yet due
    interval: 1m
    input_series:
      - series: tidings_backup_interval_seconds{instance="hourly"}
        values: 3600x200
      - series: tidings_backup_last_success_timestamp_seconds{instance="hourly"}
        values: 0x200
      - series: tidings_backup_interval_seconds{instance="on-request"}
        values: 0x200
      - series: tidings_backup_last_success_timestamp_seconds{instance="on-request"}
        values: 0x200
    alert_rule_test:
      - { alertname: TidingsBackupTooOld, eval_time: 180m }
      - alertname: TidingsBackupTooOld
        eval_time: 181m
        exp_alerts:
          - exp_labels: { severity: warning, instance: hourly }
            exp_annotations:
              summary: Two backups in a row have not been made. The broker's log says why.

  - name: nobody has asked for a backup in two days
    interval: 1m
    input_series:
      - series: tidings_backup_interval_seconds
        values: 0x3000
      - series: tidings_backup_last_success_timestamp_seconds
        values: 0x3000
    alert_rule_test:
      - alertname: TidingsBackupTooOld
        eval_time: 49h1m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Two backups in a row have not been made. The broker's log says why.

  - name: one of two brokers is cut off from PostgreSQL, and its topics are not taken over at once
    interval: 1m
    input_series:
      - series: tidings_cluster_lease_held{job="tidings", instance="a"}
        values: 1x15
      - series: tidings_cluster_brokers{job="tidings", instance="a"}
        values: 2 1x14
      - series: tidings_cluster_unowned_topics{job="tidings", instance="a"}
        values: 0 4 4 4 0x11
      - series: tidings_cluster_lease_held{job="tidings", instance="b"}
        values: 1 0x14
      - series: tidings_cluster_brokers{job="tidings", instance="b"}
        values: 2x15
      - series: tidings_cluster_unowned_topics{job="tidings", instance="b"}
        values: 9x15
    alert_rule_test:
      - { alertname: TidingsLeaseLost, eval_time: 1m }
      - alertname: TidingsLeaseLost
        eval_time: 2m
        exp_alerts:
          - exp_labels: { severity: critical, job: tidings, instance: b }
            exp_annotations:
              summary: The broker cannot renew its lease in PostgreSQL, and serves nothing.
      - { alertname: TidingsTopicsUnowned, eval_time: 1m }
      - alertname: TidingsTopicsUnowned
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: critical, job: tidings }
            exp_annotations:
              summary: 4 topics have no broker. `tidings cluster status` shows who is left.
      - { alertname: TidingsTopicsUnowned, eval_time: 4m }
      - { alertname: TidingsNoSpareBroker, eval_time: 10m }
      - alertname: TidingsNoSpareBroker
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, job: tidings }
            exp_annotations:
              summary: The cluster has one broker, and none to take over from it.
