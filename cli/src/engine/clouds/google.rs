//! What the command knows of Google Cloud.

pub(super) const HOLDS_NO_DATA: &[&str] = &[
    "google_compute_instance_template",
    "google_project_iam_member",
    "google_service_account_iam_member",
    "google_storage_bucket_iam_member",
];
