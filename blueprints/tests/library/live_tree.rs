//! What only a live tree decides: accounts, names and sharing.

use std::fs;

use serde_json::Value;
use terrane::{Errors, prelude::*};
use terrane_blueprints::{aws, google, kubernetes};

use crate::assert_fails;

const PINNED: (&str, &str) =
    ("_global.toml", "[terrane.providers.aws]\nregion = \"eu-west-1\"\nallowed_account_ids = [\"123456789012\"]");
const STAGING: (&str, &str) = ("test/_org.toml", "terrane.tier = \"staging\"");

/// Synthesises a tree, and returns the JSON of the stack in its last file.
fn synth(files: &[(&str, &str)]) -> Result<Value, Errors> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = root.path().join("live").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    App::new()
        .root(root.path())
        .blueprint::<aws::Inbox>("inbox")
        .blueprint::<aws::NetworkStack>("network")
        .blueprint::<google::NetworkStack>("google")
        .blueprint::<kubernetes::ClusterBase>("cluster")
        .blueprint::<kubernetes::ClusterAddons>("addons")
        .synth(["--quiet"])?;
    let stack = root.path().join("terrane.out").join(files.last().unwrap().0).with_extension("");
    Ok(fs::read_to_string(stack.join("main.tf.json")).unwrap().parse().unwrap())
}

#[test]
fn an_account_that_is_not_pinned_is_refused_with_the_toml_to_add() {
    let toml = "[terrane.providers.aws]\n    region = \"eu-west-1\"\n    allowed_account_ids = [\"123456789012\"]";
    assert_fails(synth(&[("test/dev/inbox.toml", "")]), &["pinned-account", "`test/dev/_env.toml`", toml]);
    let empty = "[terrane.providers.aws]\nregion = \"eu-west-1\"\nallowed_account_ids = []";
    assert_fails(synth(&[("test/dev/inbox.toml", empty)]), &["[terrane.providers.aws]\n    allowed_account_ids"]);
    let google = ("test/dev/google.toml", "cidr = \"10.0.0.0/16\"");
    assert_fails(synth(&[google]), &["[terrane.providers.google]\n    project = ", "region = "]);
    assert_eq!(synth(&[PINNED, ("test/dev/inbox.toml", "")]).unwrap()["provider"]["aws"][0]["region"], "eu-west-1");
}

#[test]
fn a_global_name_has_a_suffix_unless_it_is_overridden() {
    let usual = synth(&[PINNED, ("test/dev/inbox.toml", "")]).unwrap();
    assert_eq!(usual["resource"]["aws_s3_bucket"]["files__bucket"]["bucket"], "${random_id.files__suffix.hex}");
    assert_eq!(usual["resource"]["random_id"]["files__suffix"]["prefix"], "dev-inbox-files-");

    let exact = synth(&[PINNED, ("test/dev/inbox.toml", "terrane.names.files = \"example-old\"")]).unwrap();
    assert_eq!(exact["resource"]["aws_s3_bucket"]["files__bucket"]["bucket"], "example-old");
    assert_eq!(exact["resource"]["random_id"].get("files__suffix"), None);

    // With `-inbox-files-` and the six digits, 44 characters just fit.
    let in_environment = |length| synth(&[PINNED, (&format!("test/{}/inbox.toml", "e".repeat(length)), "")]);
    in_environment(44).unwrap();
    assert_fails(in_environment(45), &["has 64 characters", "[terrane.names]"]);
}

#[test]
fn one_line_shares_a_bucket() {
    let qa = synth(&[
        PINNED,
        STAGING,
        ("test/dev/inbox.toml", ""),
        ("test/qa/inbox.toml", "files.shared_from = \"dev/inbox\""),
    ]);
    let qa = qa.unwrap();
    assert_eq!(qa["resource"]["aws_s3_bucket"].get("files__bucket"), None);
    assert_eq!(qa["output"]["bucket"]["value"], "${data.terraform_remote_state.dev__inbox.outputs.files.name}");
    let misspelt = ("test/qa/inbox.toml", "files.shared_from = \"dve/inbox\"");
    assert_fails(synth(&[PINNED, STAGING, ("test/dev/inbox.toml", ""), misspelt]), &["did you mean `test/dev/inbox`"]);
}

#[test]
fn production_neither_takes_nor_offers_unless_both_ends_allow_it() {
    let (allow, take) = ("files.allow_in_production = true\n", "files.shared_from = \"live/eu/inbox\"\n");
    let pair = |offer: &str, reader: &str, text: &str| {
        synth(&[PINNED, STAGING, ("live/eu/inbox.toml", offer), (reader, text)])
    };
    assert_fails(pair(allow, "live/us/inbox.toml", take), &["sharing is off in production"]);
    assert_fails(pair("", "test/qa/inbox.toml", take), &["`live/eu/inbox`", "`files`"]);
    let shared = pair(allow, "live/us/inbox.toml", &format!("{allow}{take}")).unwrap();
    assert_eq!(shared["resource"]["aws_s3_bucket"].get("files__bucket"), None);
}

#[test]
fn a_bad_range_is_an_error_at_its_line() {
    let network = |text| synth(&[PINNED, ("test/dev/network.toml", text)]);
    assert_fails(network("\ncidr = \"10.0.0.1/16\""), &["network.toml:2", "did you mean `10.0.0.0/16`"]);
    assert_fails(network("cidr = \"10.0.0.0\""), &["network.toml:1", "not an IPv4 CIDR block"]);
}

#[test]
fn switches_and_versions_shape_the_addons() {
    let cluster =
        "cidr = \"10.0.0.0/16\"\ncluster = { version = \"1.34\", admins = [\"arn:aws:iam::123456789012:role/a\"] }";
    let addons = |text| synth(&[PINNED, ("test/dev/cluster.toml", cluster), ("test/dev/addons.toml", text)]);
    let some = addons(
        "enable_monitoring = false\nenable_networking = false\ncharts.secrets.version = \"1.0.0\"\n\
         terrane.providers.aws.assume_role.role_arn = \"arn:aws:iam::123456789012:role/a\"",
    );
    let some = some.unwrap();
    let releases = some["resource"]["helm_release"].as_object().unwrap();
    assert_eq!(Vec::from_iter(releases.keys()), ["autoscaler__release", "secrets__release", "volumes__release"]);
    assert_eq!(releases["secrets__release"]["version"], "1.0.0");
    assert!(some["provider"]["helm"].to_string().contains(r#""--role-arn","arn:aws:iam::123456789012:role/a""#));
    assert_fails(addons("charts.secrets.version = \"^1.0\""), &["not an exact version"]);
}
