override_data {
  target = data.terraform_remote_state.google-network
  values = {
    outputs = {
      google_network = {
        id        = "projects/example/global/networks/vpc"
        subnet_id = "projects/example/regions/europe-west1/subnetworks/vpc"
        region    = "europe-west1"
      }
    }
  }
}
