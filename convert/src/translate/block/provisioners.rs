//! Provisioners and their connections.

use terrane_hcl::{
    syntax::{Attribute, Block},
    value,
};

use crate::{
    rust::{text, types::Type},
    translate::Translator,
};

const CONNECTION_TEXTS: &str = "agent_identity bastion_certificate bastion_host bastion_host_key bastion_password \
    bastion_private_key bastion_user cacert certificate host_key password private_key proxy_host proxy_scheme \
    proxy_user_name proxy_user_password script_path target_platform timeout user";

impl Translator<'_> {
    pub(super) fn provisioner(&mut self, block: &Block) -> String {
        let (kind, has) = (block.labels.first().map_or("", String::as_str), |name| block.attribute(name).is_some());
        let (function, parameters): (_, &[&str]) = match kind {
            "local-exec" => ("local_exec", &["command"]),
            "remote-exec" if has("script") => ("remote_scripts", &["script"]),
            "remote-exec" if has("scripts") => ("remote_scripts", &["scripts"]),
            "remote-exec" => ("remote_exec", &["inline"]),
            "file" if has("content") => ("file_content", &["content", "destination"]),
            "file" => ("file", &["source", "destination"]),
            _ => {
                return self
                    .fail(block.bytes.start, format!("Terraform has no provisioner `{kind}`; remove it"))
                    .typed();
            }
        };
        let options: &[&str] =
            if kind == "local-exec" { &["environment", "interpreter", "quiet", "working_dir"] } else { &[] };
        self.allow_only(block, &[parameters, options, &["connection", "on_failure", "when"]].concat());
        let arguments =
            parameters.iter().filter_map(|name| self.required(block, name).map(|own| self.provisioner_argument(own)));
        let start = text::call(&format!("Provisioner::{function}"), &Vec::from_iter(arguments));
        let mut calls = Vec::new();
        for attribute in block.attributes.iter().filter(|own| !parameters.contains(&&*own.name)) {
            match (&*attribute.name, value::dotted(&attribute.value).as_deref()) {
                ("when", Some("destroy")) => calls.push(".when_destroyed()".to_owned()),
                ("on_failure", Some("continue")) => calls.push(".continue_on_failure()".to_owned()),
                ("when", Some("create")) | ("on_failure", Some("fail")) => {}
                (name @ ("when" | "on_failure"), _) => {
                    _ = self.fail(attribute.start, format!("`{name}` cannot be this; correct it"))
                }
                (name, _) => calls.push(text::call(&format!(".{name}"), &[self.provisioner_argument(attribute)])),
            }
        }
        calls.extend(block.blocks.iter().map(|connection| text::call(".connection", &[self.connection(connection)])));
        text::chain(&start, &calls)
    }

    pub(super) fn connection(&mut self, block: &Block) -> String {
        let others = ["agent", "bastion_port", "host", "https", "insecure", "port", "proxy_port", "type", "use_ntlm"];
        self.allow_only(block, &Vec::from_iter(CONNECTION_TEXTS.split_whitespace().chain(others)));
        let kind = block.attribute("type").map_or(Some("ssh"), |kind| kind.value.as_str());
        let Some(kind @ ("ssh" | "winrm")) = kind else {
            return self.fail(block.bytes.start, "`type` must be `\"ssh\"` or `\"winrm\"`; write one of them").typed();
        };
        let host = self.required(block, "host").map(|host| self.provisioner_argument(host));
        let options = block.attributes.iter().filter(|own| own.name != "type" && own.name != "host");
        let calls =
            Vec::from_iter(options.map(|own| text::call(&format!(".{}", own.name), &[self.provisioner_argument(own)])));
        text::chain(&text::call(&format!("Connection::{kind}"), &Vec::from_iter(host)), &calls)
    }

    fn provisioner_argument(&mut self, attribute: &Attribute) -> String {
        let name = attribute.name.as_str();
        let wanted = match name {
            "inline" | "interpreter" | "script" | "scripts" => Type::list(Type::String),
            "environment" => Type::map(Type::String),
            "bastion_port" | "port" | "proxy_port" => Type::Number,
            "agent" | "https" | "insecure" | "quiet" | "use_ntlm" => Type::Bool,
            _ => Type::String,
        };
        self.counted(|this| {
            let value = this.expression(&attribute.value);
            let value = if name == "script" { crate::rust::value::Value::list(vec![value.into()]) } else { value };
            this.guarded(&value, &wanted, name.ends_with("password") || name.ends_with("private_key"), attribute)
        })
    }
}
