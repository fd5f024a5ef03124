run "network" {
  command = apply

  assert {
    condition     = google_compute_subnetwork.network__subnet.ip_cidr_range == "10.110.0.0/18" && google_compute_subnetwork.network__subnet.secondary_ip_range[0].ip_cidr_range == "10.110.128.0/17"
    error_message = "The subnet has the wrong ranges."
  }

  assert {
    condition     = google_compute_global_address.network__managed_range.address == "10.110.64.0"
    error_message = "The managed range is not between them."
  }

  assert {
    condition     = output.google_network.id == google_compute_network.network__vpc.id
    error_message = "The contract names another network."
  }
}
