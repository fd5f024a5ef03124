//! The arguments that each backend takes, and which of them are credentials.
//!
//! The lists join the backends' schemas in the sources of Terraform 1.5 to 1.17 and OpenTofu 1.6 to 1.13.

use serde_json::{Map, Value};

use crate::{
    credentials,
    text::{is_within, nearest, sorted},
};

/// What is wrong with one key of a backend's table.
pub struct Problem {
    /// The dotted key.
    pub key: String,
    /// What is wrong, and the remedy.
    pub message: String,
}

impl Problem {
    /// A problem with `key`.
    pub fn new(key: &str, message: impl Into<String>) -> Self {
        Self { key: key.to_owned(), message: message.into() }
    }
}

/// Each list holds dotted names with spaces between them. `NAME.*` is a table whose keys the user chooses.
struct Known {
    kind: &'static str,
    plain: &'static str,
    credentials: &'static str,
}

const BACKENDS: [Known; 14] = [
    Known { kind: "local", plain: "path workspace_dir", credentials: "" },
    Known {
        kind: "s3",
        plain: "bucket region key encrypt use_lockfile acl allowed_account_ids custom_ca_bundle dynamodb_endpoint \
            dynamodb_table ec2_metadata_service_endpoint ec2_metadata_service_endpoint_mode endpoint external_id \
            forbidden_account_ids force_path_style http_proxy https_proxy iam_endpoint insecure kms_key_id lock_tags.* \
            max_retries no_proxy profile retry_mode role_arn session_name shared_config_files shared_credentials_file \
            shared_credentials_files skip_credentials_validation skip_metadata_api_check skip_region_validation \
            skip_requesting_account_id skip_s3_checksum state_tags.* sts_endpoint sts_region use_dualstack_endpoint \
            use_fips_endpoint use_legacy_workflow use_path_style workspace_key_prefix \
            endpoints.dynamodb endpoints.iam endpoints.s3 endpoints.sso endpoints.sts \
            assume_role.duration assume_role.external_id assume_role.policy assume_role.policy_arns \
            assume_role.role_arn assume_role.session_name assume_role.source_identity assume_role.tags.* \
            assume_role.transitive_tag_keys \
            assume_role_duration_seconds assume_role_policy assume_role_policy_arns assume_role_tags.* \
            assume_role_transitive_tag_keys \
            assume_role_with_web_identity.duration assume_role_with_web_identity.policy \
            assume_role_with_web_identity.policy_arns assume_role_with_web_identity.role_arn \
            assume_role_with_web_identity.session_name assume_role_with_web_identity.web_identity_token_file",
        credentials: "access_key secret_key sse_customer_key token assume_role_with_web_identity.web_identity_token",
    },
    Known {
        kind: "gcs",
        // `credentials` is the path of a key. The key itself is told by its form.
        plain: "bucket prefix credentials impersonate_service_account impersonate_service_account_delegates \
            kms_encryption_key storage_custom_endpoint universe_domain",
        credentials: "access_token encryption_key",
    },
    Known {
        kind: "azurerm",
        plain: "storage_account_name container_name key resource_group_name ado_pipeline_service_connection_id \
            ado_service_connection_id client_certificate_path client_id client_id_file_path client_secret_file_path \
            encryption_scope endpoint environment lookup_blob_endpoint metadata_host msi_endpoint oidc_request_url \
            oidc_token_file_path snapshot subscription_id tenant_id timeout_seconds use_aks_workload_identity \
            use_azuread_auth use_cli use_msi use_oidc",
        // This certificate is a PKCS#12 bundle, with its private key.
        credentials: "access_key client_certificate client_certificate_password client_secret customer_provided_key \
            oidc_request_token oidc_token sas_token",
    },
    Known {
        kind: "cloud",
        plain: "organization hostname workspaces.name workspaces.project workspaces.tags workspaces.tags.*",
        credentials: "token",
    },
    Known { kind: "remote", plain: "organization hostname workspaces.name workspaces.prefix", credentials: "token" },
    Known {
        kind: "http",
        plain: "address client_ca_certificate_pem client_certificate_pem headers.* lock_address lock_method retry_max \
            retry_wait_max retry_wait_min skip_cert_verification unlock_address unlock_method update_method username",
        credentials: "client_private_key_pem password",
    },
    Known {
        kind: "pg",
        plain: "conn_str schema_name index_name skip_index_creation skip_schema_creation skip_table_creation table_name",
        credentials: "",
    },
    Known {
        kind: "consul",
        plain: "address path ca_file cert_file datacenter gzip key_file lock scheme",
        credentials: "access_token http_auth",
    },
    Known {
        kind: "kubernetes",
        plain: "namespace secret_suffix client_certificate cluster_ca_certificate config_context \
            config_context_auth_info config_context_cluster config_path config_paths exec.api_version exec.args \
            exec.command exec.env.* host in_cluster_config insecure labels.* load_config_file proxy_url username",
        credentials: "client_key password token",
    },
    Known {
        kind: "oss",
        plain: "bucket prefix key region acl assume_role.policy assume_role.role_arn assume_role.session_expiration \
            assume_role.session_name assume_role_policy assume_role_role_arn assume_role_session_expiration \
            assume_role_session_name ecs_role_name encrypt endpoint profile shared_credentials_file sts_endpoint \
            tablestore_endpoint tablestore_instance_name tablestore_table",
        credentials: "access_key secret_key security_token",
    },
    Known {
        kind: "cos",
        plain: "bucket prefix key region accelerate acl assume_role.external_id assume_role.policy assume_role.role_arn \
            assume_role.session_duration assume_role.session_name cam_role_name domain encrypt endpoint profile \
            shared_credentials_dir",
        credentials: "secret_id secret_key security_token",
    },
    Known {
        kind: "oci",
        plain: "namespace bucket key region auth config_file_profile fingerprint kms_key_id private_key_path \
            sse_customer_algorithm sse_customer_key_sha256 tenancy_ocid user_ocid workspace_key_prefix",
        credentials: "private_key private_key_password sse_customer_key",
    },
    Known { kind: "inmem", plain: "lock_id", credentials: "" },
];

/// Refuses a `kind` that is a misspelling of a known one. Any other may be a later engine's.
pub fn check_kind(kind: &str) -> Result<(), Problem> {
    match known(kind).is_none().then(|| nearest(kind, &BACKENDS.map(|known| known.kind))).flatten() {
        Some(meant) => Err(Problem::new("type", format!("there is no backend `{kind}`; did you mean `{meant}`?"))),
        None => Ok(()),
    }
}

/// Refuses the argument `name` if the backend does not have it, or if it holds a credential at any depth.
pub fn check(kind: &str, name: &str, value: &Value) -> Result<(), Problem> {
    let backend = known(kind);
    if is_credential(backend, name, value) {
        return Err(secret(name));
    }
    if let Some(backend) = backend {
        backend.check_name(name)?;
    }
    let is_template = |text: &str| text.contains("${") || text.contains("%{");
    let template = || {
        Problem::new(name, format!("`{name}` holds `${{` or `%{{`, which Terraform and OpenTofu read differently here"))
    };
    match value {
        Value::String(text) if is_template(text) => Err(template()),
        Value::Array(members) => members.iter().try_for_each(|member| check(kind, name, member)),
        Value::Object(members) if members.keys().any(|key| is_template(key)) => Err(template()),
        Value::Object(members) => {
            members.iter().try_for_each(|(key, member)| check(kind, &format!("{name}.{key}"), member))
        }
        _ => Ok(()),
    }
}

/// The problem of an argument that holds a credential.
pub fn secret(name: &str) -> Problem {
    let message = format!(
        "`{name}` holds a secret, and would be written into the configuration; give the secret to the backend through its \
         environment variable or its credentials file"
    );
    Problem::new(name, message)
}

/// Whether the argument `name` is a nested block and not an attribute, if a backend of this `kind` is known.
pub fn is_block(kind: &str, name: &str) -> Option<bool> {
    let is_block = matches!(
        (kind, name),
        ("cloud" | "remote", "workspaces") | ("kubernetes", "exec") | ("cos" | "oss", "assume_role")
    );
    known(kind).map(|_| is_block)
}

/// Whether a backend of this `kind` is known to lack the argument `name`.
pub fn lacks(kind: &str, name: &str) -> bool {
    known(kind).is_some_and(|backend| backend.check_name(name).is_err())
}

/// Removes the credentials from the `arguments` of a backend of this `kind`.
pub(super) fn remove_credentials(kind: &str, arguments: &mut Map<String, Value>) {
    fn remove(backend: Option<&Known>, prefix: &str, arguments: &mut Map<String, Value>) {
        arguments.retain(|key, value| {
            let name = format!("{prefix}{key}");
            match value {
                Value::String(text) if name == "conn_str" => *text = credentials::without_password(text),
                Value::Object(members) if !members.is_empty() => {
                    remove(backend, &format!("{name}."), members);
                    return !members.is_empty();
                }
                Value::Array(blocks) => {
                    let blocks = blocks.iter_mut().filter_map(Value::as_object_mut);
                    blocks.for_each(|members| remove(backend, &format!("{name}."), members));
                }
                _ => {}
            }
            !is_credential(backend, &name, value)
        });
    }
    remove(known(kind), "", arguments);
}

fn known(kind: &str) -> Option<&'static Known> {
    BACKENDS.iter().find(|known| known.kind == kind)
}

/// Whether `value`, which has the dotted `name`, is a credential itself. The members of a table are judged one by one.
fn is_credential(backend: Option<&Known>, name: &str, value: &Value) -> bool {
    let (table, own) = name.rsplit_once('.').unwrap_or(("", name));
    let text = value.as_str().unwrap_or_default();
    let is_listed = |known: &Known| known.credentials.split(' ').any(|listed| listed == name);
    let by_name = match backend {
        Some(_) if table == "headers" || table == "exec.env" => credentials::is_in_variable(own, text),
        Some(backend) => is_listed(backend),
        None => BACKENDS.iter().any(is_listed) || credentials::is_in_argument(own, text),
    };
    let is_address = ["address", "endpoint", "host", "proxy"].iter().any(|ending| own.ends_with(ending));
    let words = || Vec::from_iter(value.as_array().into_iter().flatten().filter_map(Value::as_str));
    by_name
        || credentials::is_in_value(own, text)
        || (is_address && !text.contains("://") && credentials::is_in_url(&format!("any://{text}")))
        || (name == "exec.args" && credentials::is_in_command(&words()))
}

impl Known {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.plain.split_ascii_whitespace().chain(self.credentials.split_ascii_whitespace())
    }

    fn check_name(&self, name: &str) -> Result<(), Problem> {
        let is_free = |listed: &str| listed.strip_suffix(".*").is_some_and(|table| is_within(name, table));
        if self.names().any(|listed| is_within(listed, name) || is_free(listed)) {
            return Ok(());
        }
        let (table, own) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
        let beside = self.names().filter_map(|listed| listed.strip_prefix(table)?.split('.').next());
        let settings = ["type", "key", "key_prefix", "key_argument"].into_iter().filter(|_| table.is_empty());
        let remedy = match nearest(own, &sorted(&mut beside.chain(settings))) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "remove it, or list it in `terrane.unset` if a layer above gives it to another backend".to_owned(),
        };
        Err(Problem::new(name, format!("the `{}` backend has no `{name}`; {remedy}", self.kind)))
    }
}
