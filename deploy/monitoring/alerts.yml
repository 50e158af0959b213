# Alert rules for Prometheus. `promtool test rules alerts.test.yml` tests them.
groups:
  - name: tidings-messages
    rules:
      - alert: TidingsMessagesNearRetention
        expr: >-
          tidings_subscription_oldest_unacked_message_age_seconds
          / tidings_subscription_retention_seconds > 0.75
        labels: { severity: warning }
        annotations:
          summary: >-
            The oldest message of {{ $labels.subscription_id }} has used
            {{ $value | humanizePercentage }} of its retention. Consume it, or raise retention.

      - alert: TidingsMessagesExpired
        expr: increase(tidings_subscription_expired_message_count_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: Retention has dropped unacknowledged messages of {{ $labels.subscription_id }}.

      - alert: TidingsDeadLettersHeld
        expr: tidings_subscription_held_dead_letters > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.subscription_id }} holds {{ $value }} dead letters that its dead-letter topic
            does not take. `tidings subscriptions describe` says why.

      # Without the reason, so that a change of reason does not start the wait again. Those left out
      # are someone's choice, or have an alert of their own.
      - alert: TidingsSubscriptionStuck
        expr: >-
          max without (reason) (tidings_subscription_stuck{
          reason!~"paused|detached|topic_deleted|topic_stopped|dead_letters_held"})
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.subscription_id }} is stuck. `tidings subscriptions describe` says why.'

      - alert: TidingsTopicStopped
        expr: tidings_topic_stopped == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.topic_id }} is stopped by its encryption key or its storage policy.'

  - name: tidings-broker
    rules:
      - alert: TidingsDown
        expr: up{job="tidings"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Prometheus cannot scrape the broker.

      - alert: TidingsDiskNearlyFull
        expr: >-
          (tidings_disk_available_bytes - tidings_disk_reserve_bytes)
          / tidings_disk_size_bytes < 0.1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Under a tenth of the disk is left before publishes are refused.

      - alert: TidingsStorageNearLimit
        expr: tidings_storage_used_bytes / tidings_storage_limit_bytes > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The broker stores over nine tenths of its max-stored.

      - alert: TidingsPublishesRefused
        expr: tidings_storage_full == 1
        labels: { severity: critical }
        annotations:
          summary: Publishes are refused for lack of room. Free disk space, or empty a backlog.

      - alert: TidingsStorageFailing
        expr: tidings_storage_healthy == 0 or tidings_scrape_unread_resources > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Storage fails or hangs. The broker's log says how.

      # Backups that are made only on request are expected daily.
      - alert: TidingsBackupTooOld
        expr: >-
          time() - tidings_backup_last_success_timestamp_seconds
          > 2 * (tidings_backup_interval_seconds > 0 or tidings_backup_interval_seconds + 86400)
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: Two backups in a row have not been made. The broker's log says why.

  # Every broker of a cluster reports the whole cluster's figures, so these take one value a job.
  - name: tidings-cluster
    rules:
      - alert: TidingsLeaseLost
        expr: tidings_cluster_lease_held == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The broker cannot renew its lease in PostgreSQL, and serves nothing.

      # A broker without its lease knows only how things were.
      - alert: TidingsTopicsUnowned
        expr: >-
          max by (job, namespace)
          (tidings_cluster_unowned_topics and tidings_cluster_lease_held == 1) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value }} topics have no broker. `tidings cluster status` shows who is left.'

      - alert: TidingsNoSpareBroker
        expr: max by (job, namespace) (tidings_cluster_brokers and tidings_cluster_lease_held == 1) < 2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The cluster has one broker, and none to take over from it.
