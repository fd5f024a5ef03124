//! The arguments of `[terrane.backend]` and `[terrane.remotes]`.

use terrane::prelude::*;

use crate::project::{Project, STACK, assert_says, small};

const FILE: &str = "live/acme/dev/app.toml";

fn app() -> App {
    App::new().stack(STACK, small)
}

/// A project whose `table` has a backend of this `kind` with what that needs, and then `arguments` on line 3.
fn with(table: &str, kind: &str, arguments: &str) -> Project {
    let needed = match kind {
        "s3" | "gcs" => "bucket = 'b'",
        "azurerm" => "storage_account_name = 's'\ncontainer_name = 'c'",
        "cloud" => "organization = 'o'",
        _ => "",
    };
    Project::of(&[(FILE, &format!("[terrane.{table}]\ntype = '{kind}'\n{arguments}\n{needed}"))])
}

#[test]
fn a_credential_is_refused_at_any_depth_and_never_shown() {
    for (kind, argument) in [
        ("s3", "assume_role_with_web_identity.web_identity_token = 'hunter2'"),
        ("s3", "assume_role_with_web_identity = [{ web_identity_token = 'hunter2' }]"),
        ("s3", "endpoints.s3 = 'https://me:hunter2@example.com'"),
        ("s3", "https_proxy = 'me:hunter2@proxy:3128'"),
        ("s3", "sse_customer_key = 'hunter2'"),
        ("gcs", "credentials = '{ \"private_key\": \"hunter2\" }'"),
        ("gcs", "encryption_key = 'hunter2'"),
        ("azurerm", "client_certificate = 'hunter2'"),
        ("azurerm", "customer_provided_key = 'hunter2'"),
        ("cloud", "token = 'hunter2'"),
        ("remote", "token = 'hunter2'"),
        ("http", "client_private_key_pem = 'hunter2'"),
        ("http", "headers.Authorization = 'hunter2'"),
        ("http", "headers.X-Api-Key = 'hunter2'"),
        ("http", "key_prefix = 'https://me:hunter2@example.com/'\nkey_argument = 'address'"),
        ("pg", "conn_str = 'host=db password=hunter2'"),
        ("pg", "conn_str = \"host=db sslpassword = 'hunter2 b'\""),
        ("pg", "conn_str = 'postgres://db/state?password=hunter2'"),
        ("consul", "http_auth = 'me:hunter2'"),
        ("kubernetes", "exec.env.AWS_SECRET_ACCESS_KEY = 'hunter2'"),
        ("kubernetes", "exec = [{ args = ['get-token', '--client-secret', 'hunter2'] }]"),
        ("oss", "security_token = 'hunter2'"),
        ("cos", "secret_id = 'hunter2'"),
        ("oci", "private_key_password = 'hunter2'"),
        ("invented", "login = { password = 'hunter2' }"),
    ] {
        for table in ["backend", "remotes.unread"] {
            let errors = with(table, kind, argument).errors(app());
            assert_says(&errors, &["holds a secret", &format!("{FILE}:3")]);
            assert!(!errors.contains("hunter2"), "{errors}");
        }
    }
    let errors = Project::of(&[(FILE, "terrane.remotes.db = 'postgres://me:hunter2@db'")]).errors(app());
    assert!(errors.contains("`terrane.remotes.db` is not valid") && !errors.contains("hunter2"), "{errors}");
}

#[test]
fn a_name_or_a_path_is_no_credential() {
    for (kind, argument) in [
        ("gcs", "kms_encryption_key = 'projects/p/locations/l/keyRings/r/cryptoKeys/kept'"),
        ("gcs", "credentials = '/run/kept.json'"),
        ("s3", "assume_role_with_web_identity.web_identity_token_file = '/run/kept'"),
        ("s3", "assume_role = { role_arn = 'arn:aws:iam::1:role/a@b', tags.secret = 'kept' }"),
        ("azurerm", "client_secret_file_path = '/run/kept'"),
        ("http", "headers.X-Team = 'kept'"),
        ("pg", "conn_str = 'host=db passfile=/run/kept'"),
        ("consul", "key_file = '/run/kept'"),
        ("kubernetes", "client_certificate = 'kept'\nlabels.'example.com/token' = 'a'"),
        ("kubernetes", "exec = { args = ['get-token', '--cluster', 'kept'], env.AWS_PROFILE = 'a' }"),
        ("oci", "private_key_path = '/run/kept'"),
        ("invented", "anything = 'kept'"),
    ] {
        let project = with("backend", kind, argument);
        project.synth(app());
        assert_says(&project.json(STACK)["terraform"]["backend"][kind].to_string(), &["kept"]);
    }
}

#[test]
fn what_a_backend_would_refuse_or_ignore_is_an_error() {
    for (kind, argument, expected) in [
        ("s3", "regoin = 'a'", "the `s3` backend has no `regoin`; did you mean `region`?"),
        ("s3", "assume_role.role_ar = 'a'", "no `assume_role.role_ar`; did you mean `role_arn`?"),
        ("s3", "key_prefx = 'a'", "did you mean `key_prefix`?"),
        ("s3", "assume_role.policy = '${a}'", "read differently"),
        ("gcs", "region = 'a'", "`terrane.unset`"),
        ("gcs", "key_argument = 'bucket'", "is always its `prefix`"),
        ("local", "key_argument = 'file'", "is always its `path`"),
        ("local", "key_prefx = 'a'", "did you mean `key_prefix`?"),
        ("pg", "key_argument = 'shema_name'", "did you mean `schema_name`?"),
        ("pg", "key = 'a'", "`key` needs `key_argument`"),
        ("oss", "key_prefix = 'a'", "`key_prefix` needs `key_argument`"),
    ] {
        assert_says(&with("backend", kind, argument).errors(app()), &[expected, &format!("{FILE}:3")]);
    }
    assert_says(&with("backend", "gsc", "").errors(app()), &["did you mean `gcs`?", &format!("{FILE}:2")]);
    assert_says(&with("remotes.unread", "s3", "regoin = 'a'").errors(app()), &["did you mean `region`?"]);
}

#[test]
fn two_ways_to_reach_one_state_are_one_state() {
    let project = with("backend", "consul", "path = 'one'");
    project.write("live/acme/dev/other.toml", "terrane.backend = { type = 'consul', path = 'one', gzip = true }");
    assert_says(&project.errors(app().stack("acme/dev/other", small)), &["have one state"]);
}

#[test]
fn a_lock_file_that_holds_a_credential_opens_and_loses_it() {
    for (kind, recorded, now) in [
        ("pg", r#"{"conn_str":"host=db password=hunter2"}"#, "conn_str = 'host=db'"),
        ("consul", r#"{"http_auth":"me:hunter2","path":"a"}"#, "path = 'a'"),
        ("http", r#"{"address":"https://a","headers":{"Authorization":"hunter2"}}"#, "address = 'https://a'"),
    ] {
        let lock = format!("version = 1\n[stacks]\n'{STACK}' = {{ state = '{kind}:{recorded}' }}\n");
        let project = with("backend", kind, now);
        project.write("stacks.lock", &lock);
        project.synth(app());
        assert!(project.files().values().all(|text| !text.contains("hunter2")));

        let errors = Project::of(&[("stacks.lock", &lock)]).errors(app());
        assert!(errors.contains("would move from") && !errors.contains("hunter2"), "{errors}");
    }
}
