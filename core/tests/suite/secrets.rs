//! Sensitive and ephemeral values, and secret settings.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use terrane::prelude::*;
use terrane_aws as aws;
use terrane_local as local;
use terrane_random as random;

use crate::project::{Project, assert_says, data, errors_of, json_of};

fn parameter() -> aws::builders::SsmParameterBuilder<terrane::bindings::Given, terrane::bindings::Given> {
    aws::SsmParameter::builder().name("p").r#type("SecureString")
}

#[test]
fn outputs_are_sensitive_when_their_value_is() {
    let json = json_of(|stack| {
        let password = stack.add("password", random::Password::builder().length(8).build());
        let many = stack.add("many", count(2, |_| random::Password::builder().length(8).build()));
        let given = stack.add("given", local::File::builder().filename("f").content(password.result()).build());
        let kept = stack.add("kept", data(password.result()));
        stack.output("yes_template", format_expr!("p={}", stack.add("local", Local::new(password.result()))));
        stack.output("yes_whole", &password);
        stack.output("yes_splat", many.splat(|one| one.result()));
        stack.output("yes_argument", given.content());
        stack.output("yes_kept", kept.output());
        stack.output("no_attribute", password.length());
        stack.output("no_splat", many.splat(|one| one.length()));
        stack.output("no_argument", given.filename());
        stack.output("no_cleared", func::nonsensitive(password.result()));
        Ok(())
    });
    for (name, output) in json["output"].as_object().unwrap() {
        assert_eq!(output["sensitive"] == true, name.starts_with("yes"), "{name}");
    }
}

#[test]
fn an_ephemeral_value_is_refused_where_it_would_be_stored() {
    let errors = errors_of(|stack| {
        let password = stack.add("password", random::ephemeral::Password::builder().length(8).build());
        let local = stack.add("local", Local::new(func::upper(password.result())));
        stack.add("fine", parameter().value_wo(&local).value_wo_version(1).build());
        stack.add("cleared", data(func::ephemeralasnull(&local)));
        stack.add("stored", parameter().value(&local).build());
        stack.output("shown", [local]);
        Ok(())
    });
    assert_says(
        &errors,
        &["`value` of `aws_ssm_parameter.stored` is stored in state", "`value` of `output.shown` is stored"],
    );
    assert_eq!(errors.matches("error:").count(), 2, "{errors}");
}

#[test]
fn a_literal_secret_is_refused_and_never_shown() {
    let errors = errors_of(|stack| {
        let flag = stack.add("flag", Variable::<bool>::new());
        stack.add("plain", parameter().value("hunter2").build());
        stack.add("write_only", parameter().value_wo("hunter2").build());
        stack.add("encoded", parameter().value(func::base64encode("hunter2")).build());
        stack.add("local", parameter().value(stack.add("local", Local::new("hunter2"))).build());
        stack.add("branch", parameter().value(flag.select("hunter2", "")).build());
        stack.add("raw", parameter().build().raw_argument("value_wo", "hunter2"));
        stack.add("default", Variable::<String>::new().sensitive().default("hunter2"));
        stack.configure(aws::Provider::builder().secret_key("hunter2").build());
        Ok(())
    });
    assert_eq!(errors.matches("its text would be written into the configuration").count(), 8, "{errors}");
    assert_says(&errors, &["`Secret` setting", "not_secret"]);
    assert!(!errors.contains("hunter2"));

    let json = json_of(|stack| {
        stack.add("public", parameter().value(not_secret("eu-west-1")).build());
        Ok(())
    });
    assert_eq!(json["resource"]["aws_ssm_parameter"]["public"]["value"], "eu-west-1");
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Vault {
    api_key: Secret,
    token: Option<Secret>,
    spare: Option<Secret>,
    #[serde(default)]
    extra: std::collections::BTreeMap<String, Secret>,
}

impl Blueprint for Vault {
    fn build(&self, stack: &Stack) -> Result<()> {
        assert!(self.spare.is_none());
        stack.add("key", parameter().value_wo(&self.api_key).value_wo_version(1).build());
        stack.add("rest", data(json_expr!([self.token, self.extra])));
        Ok(())
    }
}

#[test]
fn secret_settings_become_variables_and_secrets_files_are_not_opened() {
    let project = Project::of(&[("live/a/dev/vault.toml", "token = true\nspare = false\nextra.ONE = true")]);
    project.write("live/a/dev/vault.secrets.toml", b"\0GITCRYPT\0\xff");
    project.write("live/_secrets.toml", "api_key = \"hunter2\"");
    project.synth(App::new().blueprint::<Vault>("vault"));
    let stored = json!({ "type": "string", "sensitive": true });
    let expected = json!({ "api_key": { "type": "string", "sensitive": true, "ephemeral": true }, "token": stored, "extra_ONE": stored });
    assert_eq!(project.json("a/dev/vault")["variable"], expected);
    assert_eq!(project.manifest().stacks["a/dev/vault"].variables.len(), 3);
    assert_eq!(project.files().values().filter(|text| text.contains("hunter2")).count(), 1);
}

#[test]
fn a_secret_written_in_the_tree_is_refused_and_never_shown() {
    for (text, expected) in [
        ("api_key = \"hunter2\"", "`api_key` is a secret"),
        ("token = [\"hunter2\"]", "`token` is a secret"),
        ("extra.ONE = \"hunter2\"", "TF_VAR_extra_ONE"),
        ("api_kee = \"hunter2\"", "did you mean `api_key`?"),
        ("api_key = hunter2", "not valid TOML"),
        ("terrane.providers.aws.secret_key = \"hunter2\"", "`secret_key` is a secret"),
        (
            "terrane.providers.aws.assume_role_with_web_identity.web_identity_token = 'hunter2'",
            "`web_identity_token` is a",
        ),
        ("terrane.providers.aws.https_proxy = 'http://me:hunter2@proxy'", "`https_proxy` is a secret"),
        (
            "terrane.backend = { type = \"s3\", bucket = \"b\", secret_key = \"hunter2\" }",
            "`secret_key` holds a secret",
        ),
        ("terrane.backend = { type = \"pg\", conn_str = \"postgres://u:hunter2@db/x\" }", "`conn_str` holds a secret"),
    ] {
        let errors = Project::of(&[("live/a/dev/vault.toml", text)]).errors(App::new().blueprint::<Vault>("vault"));
        assert_says(&errors, &[expected, "live/a/dev/vault.toml:1"]);
        assert!(!errors.contains("hunter2"), "{errors}");
    }
}

#[test]
fn a_providers_credential_is_refused_at_any_depth_and_without_bindings() {
    let errors = errors_of(|stack| {
        stack.configure(terrane_helm::Provider::builder().kubernetes(|cluster| cluster.token("hunter2")).build());
        Ok(())
    });
    assert_says(&errors, &["`token` of `provider.helm` is sensitive"]);

    let untyped = |settings: &str| {
        let app = App::new().stack("a/dev/app", |stack: &Stack| {
            stack.add("topic", Untyped::resource("google_pubsub_topic", |topic| topic));
            Ok(())
        });
        Project::of(&[("live/_global.toml", &format!("[terrane.providers.google]\n{settings}"))]).try_synth(app, &[])
    };
    assert_says(&untyped("access_token = 'hunter2'").unwrap_err(), &["`access_token` is a secret", "_global.toml:2"]);
    assert_says(&untyped("credentials = '{ \"private_key\": 1 }'").unwrap_err(), &["`credentials` is a secret"]);
    untyped("credentials = 'key.json'\ndefault_labels.secret = 'no'").unwrap();
}

#[test]
fn a_literal_credential_is_found_beside_references_and_without_a_schema() {
    let errors = errors_of(|stack| {
        let host = stack.add("host", Variable::<String>::new());
        stack.add("url", parameter().value(format_expr!("postgres://me:hunter2@{}/db", &host)).build());
        stack.add("pairs", parameter().value(format_expr!("host={} password=hunter2", &host)).build());
        stack.add("document", parameter().value(json_expr!({ "host": &host, "password": "hunter2" })).build());
        stack.add("untyped", Untyped::resource("random_login", |login| login.set("admin_password", "hunter2")));
        stack.configure(aws::Provider::builder().https_proxy(format_expr!("http://me:hunter2@{}", &host)).build());
        Ok(())
    });
    assert_eq!(errors.matches("its text would be written into the configuration").count(), 5, "{errors}");
    assert!(!errors.contains("hunter2"));

    let json = json_of(|stack| {
        let given = stack.add("given", Variable::<String>::new().sensitive());
        stack.add("url", parameter().value(format_expr!("postgres://me:{}@db/a?password={}", &given, &given)).build());
        stack.add("document", parameter().value(json_expr!({ "user": "me", "password": &given })).build());
        let names = Untyped::resource("random_login", |login| {
            login.set("secret", "a-name").set("password", not_secret("none")).set("script", "run --password=$GIVEN")
        });
        stack.add("untyped", names);
        Ok(())
    });
    assert_eq!(json["resource"]["random_login"]["untyped"]["secret"], "a-name");
}
