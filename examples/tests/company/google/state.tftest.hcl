# A test destroys what it applies, and no plan may destroy this bucket.
run "state" {
  command = plan

  assert {
    condition     = google_storage_bucket.state__bucket.name == "example-google-state" && google_storage_bucket.state__bucket.versioning[0].enabled && !google_storage_bucket.state__bucket.force_destroy
    error_message = "State could be lost."
  }
}
