# A test destroys what it applies, and no plan may destroy this bucket.
run "production" {
  command = plan

  assert {
    condition     = google_sql_database_instance.db__instance.settings[0].availability_type == "REGIONAL" && google_sql_database_instance.db__instance.deletion_protection && google_sql_database_instance.db__instance.settings[0].final_backup_config[0].enabled
    error_message = "The database is not protected."
  }

  assert {
    condition     = google_sql_database_instance.db__instance.settings[0].tier == "db-custom-4-16384" && google_sql_database_instance.db__instance.settings[0].disk_size == 200
    error_message = "The database has the wrong size."
  }

  assert {
    condition     = !google_storage_bucket.files__bucket.force_destroy && google_container_cluster.cluster__cluster.deletion_protection
    error_message = "The bucket or the cluster is not protected."
  }
}
