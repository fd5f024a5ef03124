use terrane::prelude::*;
use terrane_blueprints::kubernetes::*;

fn add(stack: &Stack, cluster: &Cluster) {
    stack.add("workload", Workload::builder().cluster(cluster).build());
}

fn main() {}
