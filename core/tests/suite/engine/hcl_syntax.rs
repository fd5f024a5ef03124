//! Synth reads the HCL that the engines read, and refuses the rest at the same line.

use terrane::prelude::*;
use terrane_rig::{ENGINES, Engine};

use super::hcl_like_plain::same_outputs;
use crate::{
    hcl::adopting,
    project::{Project, STACK, assert_says},
};

const VALID: &[&str] = &[
    "x = 1e400\ny = 123456789012345678901234567891\n",
    "x = { a : 1, \"b\" : 2, }\n",
    "x = 1 # c",
    "a /* c */ \"b\" /* d */ {\n x /* e\n */ = 1\n}\n",
    "x = <<-E\r\n a\r\n E\r\ny = 1\r\n",
    "x = a-b - c\n",
    "x = \"$$${a}\"\n",
    "x = (a\n.b\n[0])\n",
    "x = <<E\nE\n",
    "",
    "x = \"$${a} %%{b} $$ % \\u00e9 \\U0001F600 $\"\n",
    "x = [1e3, 1.5E-2, 1e+2]\n",
    "output \"o\" {\n value = {\n for k, v in { a = 1 } : k => v > 0\n ? \"yes\"\n : \"no\"\n }\n}\n",
    "x = { for a in b : a => a... if a }\n",
    "x = <<E\n# ${var.a}\n/* ${var.b}\nE\n",
    "x = \"${a} # b\"\ny = \"// c\"\nz = \"/* d\"\n",
    "x = f(<<E\na\nE\n, 1)\n",
    "x = \"${\n a\n}\"\n",
    "x = { if = 1, in = 2, null = 3, true = 4 }\nfor = 1\n",
    "x = <<END\nEND${\"}\"} ${var.a}\nEND\n",
    "x = <<E\na\n  E  \n",
    "x = <<-END\n BEGIN\n END;\n END\n",
    "x = {\n a = 1\n -1 = 2\n}\n",
    "x = <<A\n${<<B\nb\nB\n}\nA\n",
    "x = (!\n var.a)\n",
    "x = provider::a::b(1, [2]...)\n",
    "a \"b\" c { d = 1 }\ne {}\n",
    "x = {\n a = b\n (var.k) = 2\n}\n",
    "x = {\n a = var.b\n (var.k) = 2\n (var.l) = 3\n}\n",
    "x = { \".js\" = 1, \".js\" = 2 }\n",
    "x = a.*.b.0[*].c[1]\n",
    "x = \"%{~ if a ~} b %{~ else ~} c %{~ endif ~} ${~ d ~}\"\n",
    "x = \"%{ for k, v in a }${k}%{ endfor }\"\n",
    "é_名 = ñ.ü\n",
];

const INVALID: &[&str] = &[
    "a {} b {}\n",
    "x = \"\\q\"\n",
    "a { b {} }\n",
    "a\n{\n}\n",
    "a {\n b = 1 }\n",
    "a = b\n ? 1\n : 2\n",
    "a = 1\rb = 2\n",
    "x = \"${}\"\n",
    "x = \"%{ endif }\"\n",
    "x = f(a...,)\n",
    "x = f(a..., b)\n",
    "x = { for = 1 }\n",
    "x = {for a in b : a}\n",
    "x = [for a in b : a => a]\n",
    "x = <<E\na\nE",
    "x = <<E \na\nE\n",
    "x = 0x10\n",
    "a \"${b}\" {}\n",
    "x = a.0.1.b\n",
    "x = [1\n2]\n",
    "x = 1.\n",
    "x = { a = 1 b = 2 }\n",
    "a = 1\n + 2\n",
    "/* a\n",
    "a {\n",
    "a = 1;\n",
    "x = 'a'\n",
    "x = a.*.*.b\n",
    "a = \"b\nc\"\n",
    "x = \"\\ud800\"\n",
    "a = 1\na = 2\n",
    "a = 1 b = 2\n",
    "a { b = 1 c = 2 }\n",
    "a =\n 1\n",
];

#[test]
fn valid_syntax_is_read_and_the_rest_is_refused() {
    for text in VALID {
        adopting(text, "").try_synth(App::new(), &[]).unwrap_or_else(|errors| panic!("{text}\n{errors}"));
    }
    for text in INVALID {
        let errors = adopting(text, "").try_synth(App::new(), &[]).expect_err(text);
        assert_says(&errors, &["cannot be read as HCL"]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_engines_agree_on_what_is_valid_and_on_the_line() {
    let project = Project::new();
    VALID.iter().enumerate().for_each(|(index, text)| project.write(&format!("valid/{index}.tf"), text));
    INVALID.iter().enumerate().for_each(|(index, text)| project.write(&format!("invalid/{index}.tf"), text));
    for program in ENGINES {
        Engine::new(program, project.path("valid")).run(&["fmt", "-write=false"]);
        let refusals = Engine::new(program, project.path("invalid")).fail(&["fmt", "-write=false"]);
        for (index, text) in INVALID.iter().enumerate() {
            let errors = adopting(text, "").errors(App::new());
            let line = errors.split("infra/main.tf:").nth(1).unwrap().lines().next().unwrap();
            // For a heredoc with no end, the engines name the last line and synth the first.
            let place = format!("on {index}.tf line {}", if errors.contains("this heredoc") { "" } else { line });
            assert!(refusals.contains(&place), "{text}\n{errors}\n{refusals}");
        }
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn unusual_syntax_gives_the_same_values() {
    let main = r#"
locals { key = "computed" }
output "lines" {
  value = {
    for k, v in { a = 1 } : k => v > 0
    ? "yes"
    : "no"
  }
}
output "heredoc" {
  value = <<-END
    BEGIN
      SELECT 1;
    END;
  END
}
output "keys" {
  value = {
    ".js" = "old", ".js" = 1e3
    (local.key) = 2
  }
}
"#;
    assert_eq!(same_outputs("tf", &[("tf/main.tf", main)])["keys"][".js"], 1000);
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn synth_reads_a_literal_as_the_engines_do() {
    let literals = [
        "<<-E\n    a\n  \n      $${b} \\n\n   E",
        "<<E\n  a\n E;\nE",
        r#""\u00e9\U0001F600 \" \\ \t $$${a} %%{b} $ %""#,
        "{ a = -1, a : [1.5, 5.0, true, (null)], null = 007 }",
    ];
    let declare = |(index, literal)| {
        format!("variable \"v{index}\" {{\ndefault = {literal}\n}}\noutput \"v{index}\" {{ value = var.v{index} }}\n")
    };
    let project = adopting(&String::from_iter(literals.iter().enumerate().map(declare)), "");
    project.synth(App::new());
    for program in ENGINES {
        let engine = Engine::init(program, project.path("infra"));
        engine.apply();
        assert_eq!(engine.outputs().as_object(), Some(&project.manifest().stacks[STACK].settings));
    }
}
