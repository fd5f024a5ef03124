//! `Debug`, `Clone`, and errors as values.

use std::fmt;

use terrane::{prelude::*, testing};
use terrane_aws as aws;

use crate::project::{assert_says, data, json_of};

#[test]
fn an_expression_shows_as_hcl() {
    json_of(|stack: &Stack| {
        let queue = stack.scope("jobs").add("main", aws::SqsQueue::builder().build());
        let document = json_expr!({ "url": format_expr!("{}/a", queue.url()), "sizes": [1, 2] });
        assert_eq!(format!("{:?}", func::upper(queue.arn())), "upper(aws_sqs_queue.jobs__main.arn)");
        let expected = "{\n  sizes = [1, 2]\n  url   = \"${aws_sqs_queue.jobs__main.url}/a\"\n}";
        assert_eq!(format!("{:#?}", Expr::<Any>::new(document)), expected);
        Ok(())
    });
}

#[test]
fn debug_shows_no_secret() {
    let host = raw_expr!("var.host");
    let values: [&dyn fmt::Debug; 13] = [
        &map_expr! { "password": "hunter2", host.clone().cast::<String>(): "a" },
        &Output::new("hunter2").sensitive(),
        &Provisioner::local_exec("mysql --password hunter2"),
        &list_expr!["mysql", "--password", "hunter2"],
        &func::sensitive("hunter2"),
        &format_expr!("postgres://me:hunter2@{host}/db"),
        &json_expr!({ "DB_PASSWORD": "hunter2", "inner": [{ "api-key": func::lower("hunter2") }] }),
        &aws::SsmParameter::builder().name("shown").value("hunter2"),
        &aws::SsmParameter::builder().name("shown").r#type("String").value_wo("hunter2").build(),
        &aws::Provider::builder().secret_key("hunter2").build(),
        &Variable::<String>::new().default("hunter2").sensitive(),
        &Connection::ssh("host").password("hunter2"),
        &Untyped::resource("a_b", |own| own.set("admin_password", "hunter2")),
    ];
    for shown in values.iter().flat_map(|value| [format!("{value:?}"), format!("{value:#?}")]) {
        assert!(shown.contains("(sensitive)") && !shown.contains("hunter2"), "{shown}");
    }
    let parameter = aws::SsmParameter::builder().name("shown").value(Secret::named("token"));
    assert_says(&format!("{parameter:?}"), &["name = \"shown\", value = var.token"]);
}

#[test]
fn a_built_resource_can_be_cloned_and_changed() {
    let json = json_of(|stack: &Stack| {
        let first = count(2, data);
        stack.add("a", first.clone());
        stack.add("b", first);
        let single = data("x").ignore_changes(|own| own.input());
        stack.add("c", single.clone().prevent_destroy(true));
        stack.add("d", single);
        Ok(())
    });
    let all = &json["resource"]["terraform_data"];
    assert_eq!(all["a"], all["b"]);
    assert_eq!(
        [&all["c"]["lifecycle"]["prevent_destroy"], &all["d"]["lifecycle"]["ignore_changes"][0]],
        [&true.into(), &serde_json::Value::from("input")]
    );
    assert!(all["d"]["lifecycle"].get("prevent_destroy").is_none());
}

#[derive(Debug)]
struct BadPort(std::num::ParseIntError);

impl fmt::Display for BadPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the port is not a number")
    }
}

impl std::error::Error for BadPort {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0)
    }
}

#[test]
fn errors_can_be_iterated_and_keep_their_causes() {
    let errors = testing::preview(|stack: &Stack| {
        stack.fail("first");
        "x".parse::<u16>().map_err(BadPort)?;
        Ok(())
    })
    .unwrap_err();
    let line = line!() - 4;
    assert_says(&errors.to_string(), &["the port is not a number", "\n  caused by: invalid digit found in string"]);
    let messages: Vec<_> = errors.iter().map(|error| error.diagnostic().message.as_str()).collect();
    assert_eq!(messages, ["first", "the port is not a number"]);
    assert_eq!(errors.stacks_with(errors.iter().next().unwrap()), [testing::STACK]);
    let last = errors.into_iter().next_back().unwrap().diagnostic().clone();
    assert_eq!((last.location.unwrap().line, last.causes), (line, vec!["invalid digit found in string".to_owned()]));
}
