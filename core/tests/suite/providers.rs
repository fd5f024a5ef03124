//! Provider configurations in Rust, beside the live tree's settings.

use serde_json::json;
use terrane_aws as aws;

use crate::project::{Project, STACK};

const SETTINGS: &str = r#"
[terrane.providers.aws]
region = "eu-west-1"
allowed_account_ids = ["111111111111"]
assume_role.role_arn = "arn:aws:iam::111111111111:role/live"
default_tags.tags = { team = "live", stage = "dev" }
"#;

#[test]
fn a_configuration_can_ignore_the_live_tree_or_give_way_to_it() {
    let project = Project::of(&[("live/_global.toml", SETTINGS)]);
    project.with(|stack| {
        let own = aws::Provider::builder()
            .region("us-east-1")
            .assume_role(|role| role.role_arn("arn:aws:iam::111111111111:role/own").session_name("own"))
            .default_tags(|all| all.tags([("team", "own"), ("owner", "own")]));
        stack.configure(own.build().prefer_live_tree());
        stack.add("apart", aws::Provider::builder().profile("audit").build().ignore_live_tree());
        stack.add("checked", aws::Provider::builder().forbidden_account_ids(["2"]).build().ignore_live_tree());
        Ok(())
    });
    let all = &project.json(STACK)["provider"]["aws"];
    let find = |alias| all.as_array().unwrap().iter().find(|own| own["alias"].as_str() == alias).unwrap();
    let expected = json!({
        "allowed_account_ids": ["111111111111"],
        "assume_role": { "role_arn": "arn:aws:iam::111111111111:role/live", "session_name": "own" },
        "default_tags": { "tags": { "owner": "own", "stage": "dev", "team": "live" } },
        "region": "eu-west-1",
    });
    assert_eq!(*find(None), expected);
    let apart = json!({ "alias": "apart", "allowed_account_ids": ["111111111111"], "profile": "audit" });
    assert_eq!(*find(Some("apart")), apart);
    assert_eq!(*find(Some("checked")), json!({ "alias": "checked", "forbidden_account_ids": ["2"] }));
}
