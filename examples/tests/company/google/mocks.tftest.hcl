# The provider checks the form of these, so random text will not do.
mock_provider "google" {
  mock_resource "google_compute_network" {
    defaults = { id = "projects/example/global/networks/vpc" }
  }
  mock_resource "google_service_account" {
    defaults = {
      email  = "reports@example.iam.gserviceaccount.com"
      member = "serviceAccount:reports@example.iam.gserviceaccount.com"
      name   = "projects/example/serviceAccounts/reports@example.iam.gserviceaccount.com"
    }
  }
  mock_resource "google_sql_database_instance" {
    defaults = { project = "example" }
  }
  mock_data "google_project" {
    defaults = { number = "123456789012" }
  }
}
