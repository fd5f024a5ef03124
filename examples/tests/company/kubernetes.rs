//! Add-ons and a workload on a real Kubernetes API, which stands in for the cluster that moto pretends to have.

use std::{
    env, fs,
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use terrane_rig::{Engine, succeed};

use crate::{
    emulator::{self, assert_has, elements, policies_of, query},
    project::{Project, app},
};

const AWKWARD: &str = "${a} %{b} {{ c }}: \"no\"\n- 010";

/// Stands in for the AWS command line, and notes how it was called.
const AWS: &str = r#"#!/bin/sh
echo "$@" >"$0.called"
echo '{"apiVersion":"client.authentication.k8s.io/v1beta1","kind":"ExecCredential","status":{"token":"planted-token"}}'
"#;

struct Api<'a> {
    project: &'a Project,
    url: String,
    processes: Vec<Child>,
}

pub fn use_local_charts(project: &Project) {
    let paths = local_charts();
    let values = format!("charts.secrets.values.note = {}\n", json!(AWKWARD));
    project.write("live/staging/dev/addons.toml", &format!("enable_monitoring = true\n{paths}{values}"));
}

/// Settings that put the tests' own chart in place of each published one.
pub fn local_charts() -> String {
    let charts = ["load_balancers", "volumes", "metrics", "prometheus", "secrets", "autoscaler"];
    charts.map(|chart| format!("charts.{chart}.path = \"examples/tests/company/chart\"\n")).concat()
}

pub fn addons_and_a_workload_apply(project: &Project) {
    let api = &Api::start(project);
    thread::scope(|threads| {
        threads.spawn(|| check_catalog(api));
        check_addons(api);
    });
    let called = fs::read_to_string(project.path("bin/aws.called")).unwrap();
    assert_eq!(called, "eks get-token --output json --cluster-name dev-cluster-eks --region eu-west-1\n");
}

fn check_addons(api: &Api<'_>) {
    let engine = api.converge("terraform", "staging/dev/addons");
    assert!(!engine.run(&["state", "pull"]).contains("planted-token"));
    let values = |namespace: &str, release: &str| -> Value {
        let map = api.get(&format!("/api/v1/namespaces/{namespace}/configmaps/{release}"));
        map["data"]["values"].as_str().unwrap().parse().unwrap()
    };
    assert_eq!(values("kube-system", "aws-load-balancer-controller")["clusterName"], "dev-cluster-eks");
    assert_eq!(values("kube-system", "cluster-autoscaler")["image"]["tag"], "v1.34.0");
    assert_eq!(values("kube-system", "aws-ebs-csi-driver")["controller"]["region"], "eu-west-1");
    assert_eq!(values("kube-system", "metrics-server"), json!({}));
    assert_eq!(values("monitoring", "kube-prometheus-stack")["grafana"]["enabled"], false);
    assert_eq!(values("external-secrets", "external-secrets")["note"], AWKWARD);
    assert_eq!(api.get("/apis/storage.k8s.io/v1/storageclasses/gp3")["parameters"]["encrypted"], "true");
}

fn check_catalog(api: &Api<'_>) {
    api.converge("tofu", "staging/dev/catalog");
    let namespace = api.get("/api/v1/namespaces/catalog");
    assert_eq!(namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"], "restricted");
    assert_eq!(api.get("/api/v1/namespaces/catalog/serviceaccounts/app")["metadata"]["labels"]["team"], "shop");
    let config = api.get("/api/v1/namespaces/catalog/configmaps/app");
    assert_has(config["data"]["PRODUCTS_URL"].as_str().unwrap(), &["mongodb://dev-catalog-documents", "tls=true"]);
    assert_has(&policies_of("dev-catalog-pods"), &[config["data"]["PHOTOS"].as_str().unwrap(), "s3:GetObject"]);
    let cluster =
        query("rds", "Version=2014-10-31&Action=DescribeDBClusters&DBClusterIdentifier=dev-catalog-documents");
    assert_eq!(elements(&cluster, "StorageEncrypted"), ["true"]);

    // moto cannot create a replication group, but the provider checks its arguments in a plan.
    api.project.write("live/staging/dev/catalog.toml", "enable_cache = true\n");
    api.project.synth(emulator::on_moto(app()), &["staging/dev/catalog"]);
    let engine = Engine::new("tofu", api.project.stack("staging/dev/catalog"));
    assert_has(
        &api.run(&engine, &["plan", "-refresh=false"]),
        &["aws_elasticache_replication_group.cache__cache will be created"],
    );
}

impl<'a> Api<'a> {
    fn start(project: &'a Project) -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client, peer, port] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let (client, peer) = (format!("http://127.0.0.1:{client}"), format!("http://127.0.0.1:{peer}"));
        project.write("pki/tokens.csv", "planted-token,admin,1,system:masters\n");
        project.write("bin/aws", AWS);
        fs::set_permissions(project.path("bin/aws"), fs::Permissions::from_mode(0o755)).unwrap();
        succeed(Command::new("openssl").args(["genrsa", "-out"]).arg(project.path("pki/sa.key")).arg("2048"));

        let mut api = Self { project, url: format!("https://127.0.0.1:{port}"), processes: Vec::new() };
        api.spawn(&format!(
            "etcd --data-dir etcd --unsafe-no-fsync --listen-client-urls {client} --advertise-client-urls {client} \
             --listen-peer-urls {peer} --initial-advertise-peer-urls {peer} --initial-cluster default={peer}"
        ));
        api.spawn(&format!(
            "kube-apiserver --etcd-servers={client} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --endpoint-reconciler-type=none --secure-port={port} --cert-dir=. --token-auth-file=tokens.csv \
             --authorization-mode=RBAC --service-cluster-ip-range=10.96.0.0/24 --service-account-issuer={} \
             --service-account-key-file=sa.key --service-account-signing-key-file=sa.key",
            api.url
        ));
        let started = Instant::now();
        while !api.curl("/readyz").output().unwrap().status.success() {
            assert!(started.elapsed() < Duration::from_secs(120), "the Kubernetes API did not start");
            thread::sleep(Duration::from_millis(500));
        }
        api
    }

    fn spawn(&mut self, line: &str) {
        let mut words = line.split_whitespace();
        let mut command = Command::new(words.next().unwrap());
        command.args(words).current_dir(self.project.path("pki")).stdout(Stdio::null()).stderr(Stdio::null());
        self.processes.push(command.spawn().unwrap());
    }

    /// Applies `stack` with only the address and authority replaced, so that the token comes as it would on EKS.
    fn converge(&self, program: &'static str, stack: &str) -> Engine {
        let authority = fs::read_to_string(self.project.path("pki/apiserver.crt")).unwrap();
        let mut json = self.project.json(stack);
        let mut providers = json["provider"].take();
        providers.as_object_mut().unwrap().retain(|name, _| name != "aws");
        for pointer in ["/kubernetes/0", "/helm/0/kubernetes"] {
            if let Some(connection) = providers.pointer_mut(pointer) {
                assert_has(connection["host"].as_str().unwrap(), &["terraform_remote_state.cluster"]);
                connection["host"] = self.url.as_str().into();
                connection["cluster_ca_certificate"] = authority.as_str().into();
            }
        }
        self.project.write(&format!("out/{stack}/api_override.tf.json"), &json!({ "provider": providers }).to_string());
        let engine = emulator::engine(program, self.project, stack);
        self.run(&engine, &["apply", "-auto-approve", "-parallelism=30"]);
        self.run(&engine, &["plan", "-detailed-exitcode"]);
        engine
    }

    fn run(&self, engine: &Engine, arguments: &[&str]) -> String {
        let path = format!("{}:{}", self.project.path("bin").display(), env::var("PATH").unwrap());
        succeed(engine.command(arguments).env("PATH", path).env("HOME", self.project.path("")))
    }

    fn get(&self, path: &str) -> Value {
        succeed(&mut self.curl(path)).parse().unwrap()
    }

    fn curl(&self, path: &str) -> Command {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--show-error", "--fail", "-H", "Authorization: Bearer planted-token", "--cacert"]);
        curl.arg(self.project.path("pki/apiserver.crt")).arg(format!("{}{path}", self.url));
        curl
    }
}

impl Drop for Api<'_> {
    fn drop(&mut self) {
        for process in &mut self.processes {
            _ = process.kill();
            _ = process.wait();
        }
    }
}
