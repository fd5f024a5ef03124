run "dev" {
  command = apply

  assert {
    condition     = can(regex("^dev-reports-files-[0-9a-f]{6}$", google_storage_bucket.files__bucket.name)) && google_storage_bucket.files__bucket.public_access_prevention == "enforced"
    error_message = "The bucket is misnamed or not private."
  }

  assert {
    condition     = google_sql_database_instance.db__instance.settings[0].ip_configuration[0].ssl_mode == "ENCRYPTED_ONLY" && !google_sql_database_instance.db__instance.settings[0].ip_configuration[0].ipv4_enabled
    error_message = "The database is public, or takes plain connections."
  }

  assert {
    condition     = google_sql_database_instance.db__instance.settings[0].availability_type == "ZONAL" && !google_sql_database_instance.db__instance.deletion_protection
    error_message = "Development has production's defaults."
  }

  assert {
    condition     = contains([for flag in google_sql_database_instance.db__instance.settings[0].database_flags : "${flag.name}=${flag.value}"], "work_mem=65536")
    error_message = "The parameter from the settings is missing."
  }

  assert {
    condition     = google_sql_user.db__login_maker__user.name == "reports@example.iam"
    error_message = "The database user is not the service account."
  }

  assert {
    condition     = google_storage_bucket_iam_member.files__write_maker.bucket == google_storage_bucket.files__bucket.name
    error_message = "The grant is on another bucket."
  }

  assert {
    condition     = google_pubsub_subscription.requests__subscription.dead_letter_policy[0].dead_letter_topic == google_pubsub_topic.requests__dead_topic.id
    error_message = "Dead letters go elsewhere."
  }

  assert {
    condition     = google_cloud_run_v2_service.api__service.ingress == "INGRESS_TRAFFIC_INTERNAL_ONLY"
    error_message = "The service is public."
  }

  assert {
    condition     = google_container_cluster.cluster__cluster.private_cluster_config[0].enable_private_nodes
    error_message = "The nodes are public."
  }
}
