//! Random typed expression trees give the same value in the engines as in plain Rust.

use fastrand::Rng;
use serde_json::{Value, json};
use terrane::prelude::*;

use super::outputs;

/// Builds each expression together with its value.
struct Trees {
    random: Rng,
    strings: Vec<String>,
}

impl Trees {
    fn number(&mut self, depth: u32) -> (Expr<Number>, f64) {
        let Some(below) = depth.checked_sub(1) else {
            // Quarters are exact in binary, so both sides compute without rounding.
            let whole = self.random.i32(-9..10);
            let quarters = f64::from(whole) / 4.0;
            return if self.random.bool() { (Expr::new(whole), whole.into()) } else { (Expr::new(quarters), quarters) };
        };
        let ((a, x), (b, y)) = (self.number_within(below), self.number_within(below));
        let exact = |value: f64| value.abs() < 1e6 && (value * 1024.0).fract() == 0.0;
        match self.random.u8(..10) {
            0 => (a - b, x - y),
            1 if exact(x * y) => (a * b, x * y),
            2 if y != 0.0 && exact(x / y) => (a / b, x / y),
            3 if y != 0.0 => (a % b, x % y),
            4 => (-a, -x),
            5 => (func::max([a, b]), x.max(y)),
            6 => {
                let (condition, holds) = self.boolean(below);
                (condition.select(a, b), if holds { x } else { y })
            }
            7 => {
                let (list, values) = self.list(below);
                (func::concat(list, [a]).get(0), values.first().copied().unwrap_or(x))
            }
            8 => (Expr::<Map<Number>>::new([("for", a), ("b", b)]).get("for"), x),
            _ => (a + b, x + y),
        }
    }

    fn number_within(&mut self, depth: u32) -> (Expr<Number>, f64) {
        let depth = depth.min(self.random.u32(..=depth + 1));
        self.number(depth)
    }

    fn boolean(&mut self, depth: u32) -> (Expr<bool>, bool) {
        let Some(below) = depth.checked_sub(1) else {
            let value = self.random.bool();
            return (Expr::new(value), value);
        };
        if self.random.bool() {
            let ((a, x), (b, y)) = (self.number_within(below), self.number_within(below));
            let choices = [
                (a.lt(&b), x < y),
                (a.le(&b), x <= y),
                (a.gt(&b), x > y),
                (a.ge(&b), x >= y),
                (a.eq(&b), x == y),
                (a.ne(&b), x != y),
            ];
            return self.random.choice(choices).unwrap();
        }
        let ((a, x), (b, y), (c, z)) = (self.boolean(below), self.boolean(below), self.boolean(below.min(1)));
        let choices = [
            (a.and(&b), x && y),
            (a.or(&b), x || y),
            (!&a, !x),
            (a.eq(&b), x == y),
            (a.select(&b, c), if x { y } else { z }),
        ];
        self.random.choice(choices).unwrap()
    }

    fn text(&mut self, depth: u32) -> (Expr<String>, String) {
        let Some(below) = depth.checked_sub(1) else {
            // A combining mark would join the text before it when the engine normalises strings.
            let text = self.random.choice(&self.strings).unwrap().replace('\u{303}', "");
            return (Expr::new(&text), text);
        };
        let ((a, x), (b, y)) = (self.text(below), self.text(0));
        match self.random.u8(..4) {
            0 => {
                // Adding zero turns a negative zero, which both sides would print, into the plain one.
                let (number, value) = self.number(below);
                (format_expr!("{b}{}{a}", number + 0), format!("{y}{}{x}", value + 0.0))
            }
            1 => {
                let (condition, holds) = self.boolean(below);
                (condition.select(a, b), if holds { x } else { y })
            }
            2 => (func::join(&b, [&a, &a]), format!("{x}{y}{x}")),
            _ => (format_expr!("{b}{a}{b}"), format!("{y}{x}{y}")),
        }
    }

    fn list(&mut self, depth: u32) -> (Expr<List<Number>>, Vec<f64>) {
        let Some(below) = depth.checked_sub(1) else {
            let (members, values): (Vec<_>, Vec<_>) = (0..self.random.usize(..4)).map(|_| self.number(0)).unzip();
            return (Expr::new(members), values);
        };
        let ((list, values), (other, others), (number, value)) = (self.list(below), self.list(0), self.number(below));
        match self.random.u8(..4) {
            0 => (list.map(|member| &number - member), values.iter().map(|member| value - member).collect()),
            1 => {
                (list.filter(|member| member.gt(number)), values.into_iter().filter(|member| *member > value).collect())
            }
            2 => (
                list.map_indexed(|index, member| member - index),
                (0..).zip(values).map(|(index, member)| member - f64::from(index)).collect(),
            ),
            _ => (
                func::flatten(list.map(|outer| other.map(|inner| outer - inner))),
                values.iter().flat_map(|outer| others.iter().map(move |inner| outer - inner)).collect(),
            ),
        }
    }
}

fn cases() -> Vec<(Expr<Any>, Value)> {
    fn case<T, V: serde::Serialize>((expression, value): (Expr<T>, V)) -> (Expr<Any>, Value) {
        (expression.untyped(), json!(value))
    }
    let mut trees = Trees { random: Rng::with_seed(2), strings: super::strings::strings() };
    (0..400)
        .flat_map(|_| [case(trees.number(4)), case(trees.boolean(4)), case(trees.text(3)), case(trees.list(3))])
        .collect()
}

fn as_floats(value: &Value) -> Value {
    match value {
        Value::Array(members) => members.iter().map(as_floats).collect(),
        Value::Number(number) => json!(number.as_f64()),
        other => other.clone(),
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn the_engines_agree_with_rust() {
    let blueprint = |stack: &Stack| {
        stack.output("values", cases().into_iter().map(|(expression, _)| expression).collect::<Vec<_>>());
        Ok(())
    };
    let written = crate::project::json_of(blueprint);
    for outputs in outputs(blueprint) {
        for (index, (_, expected)) in cases().iter().enumerate() {
            assert_eq!(
                as_floats(&outputs["values"][index]),
                *expected,
                "{}",
                written["output"]["values"]["value"][index]
            );
        }
    }
}

/// Policies rely on what synth itself makes of an expression.
#[test]
fn synth_agrees_with_rust_wherever_it_has_an_answer() {
    let known: Vec<_> =
        cases().into_iter().filter_map(|(expression, expected)| Some((expression.known()?, expected))).collect();
    assert!(known.len() > 100, "{}", known.len());
    known.iter().for_each(|(known, expected)| assert_eq!(as_floats(known), *expected));
}

/// A list of strings, some of them hidden from synth, taken through random conversions between list and set.
fn converted(random: &mut Rng, hide: &dyn Fn(&str) -> Expr<String>) -> (Expr<List<String>>, Vec<String>) {
    // The engines read the last two as one string.
    let words = ["b", "a", "B", "10", "9", "я", "\u{e9}", "e\u{301}"];
    let words: Vec<_> = (0..random.usize(1..6)).map(|_| random.choice(words).unwrap()).collect();
    let members = words.iter().map(|word| if random.u8(..8) == 0 { hide(word) } else { Expr::new(*word) });
    let mut list = Expr::<List<String>>::new(members.collect::<Vec<_>>());
    let mut values: Vec<_> = words.iter().map(|word| word.replace("e\u{301}", "\u{e9}")).collect();
    for _ in 0..random.u8(..3) {
        let step = random.u8(..5);
        list = match step {
            0 => Expr::new(func::toset(list)),
            1 => func::tolist(Expr::<Set<String>>::new(list)),
            2 => func::toset(list).untyped().cast(),
            3 => Expr::new(func::toset(list).filter(|word| word.ne(""))),
            _ => func::reverse(list),
        };
        if step < 4 {
            values.sort();
            values.dedup();
        } else {
            values.reverse();
        }
    }
    (list, values)
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn a_list_is_the_same_in_an_argument_a_default_and_an_output() {
    let lists = || {
        let mut random = Rng::with_seed(3);
        (0..80).map(move |_| converted(&mut random, &|word| func::trimspace(word)))
    };
    let blueprint = move |stack: &Stack| {
        for (index, (list, _)) in lists().enumerate() {
            let shuffle = terrane_random::Shuffle::builder().input(&list).build();
            stack.output(&format!("argument{index}"), stack.add(&format!("list{index}"), shuffle).input());
            stack.output(&format!("output{index}"), list);
        }
        let ports = Expr::<List<Number>>::new(func::toset([443, 80, 443]));
        stack.output("default", stack.add("ports", Variable::<List<Number>>::new().default(&ports)));
        stack.output("inner", stack.add("inner", Variable::<Map<List<Number>>>::new().default([("web", ports)])));
        Ok(())
    };
    for outputs in outputs(blueprint) {
        for (index, (list, expected)) in lists().enumerate() {
            assert_eq!(outputs[format!("argument{index}")], json!(expected), "argument {index}");
            assert_eq!(outputs[format!("output{index}")], json!(expected), "output {index}");
            let known = list.known().map(|known| known.to_string().replace("e\u{301}", "\u{e9}"));
            assert!(known.is_none_or(|known| known.parse::<Value>().unwrap() == json!(expected)), "synth {index}");
        }
        assert_eq!([&outputs["default"], &outputs["inner"]["web"]], [&json!([80, 443]); 2]);
    }
}

#[test]
#[ignore = "needs real engines: run scripts/e2e"]
fn what_synth_works_out_is_what_the_engines_give() {
    let cases = || {
        let (object, text) = (Expr::<Any>::new(json_expr!({ "a": 1 })), Expr::<String>::new);
        [
            (func::try_(object.attribute("b"), "other"), json!("other")),
            (func::try_(object.attribute("b").attribute("c"), 2), json!(2)),
            (func::can(object.attribute("b")).untyped(), json!(false)),
            (func::jsonencode("<a&b>\u{8}\u{7f}").untyped(), json!("\"\\u003ca\\u0026b\\u003e\\b\u{7f}\"")),
            (func::jsonencode(1e-7).untyped(), json!("0.0000001")),
            (Expr::<bool>::new(true).select(Expr::<Any>::new(1), "a"), json!("1")),
            (func::tolist(Expr::<Any>::new(json_expr!([1, "a"])).cast::<Set<Any>>()).untyped(), json!(["1", "a"])),
            (text("e\u{301}").eq("\u{e9}").untyped(), json!(true)),
            (text("\u{212a}").eq("K").untyped(), json!(true)),
            (func::length(func::toset(["e\u{301}", "\u{e9}"])).untyped(), json!(1)),
            (Expr::<Number>::new(u64::MAX).gt(u64::MAX - 1).untyped(), json!(true)),
            (Expr::<Number>::new(u128::MAX).eq(u128::MAX - 1).untyped(), json!(false)),
            (func::toset([10, 9, 10]).untyped(), json!([9, 10])),
            (format_expr!("{}/{}", Expr::<Number>::new(-1), Expr::<bool>::new(true)).untyped(), json!("-1/true")),
        ]
    };
    let blueprint = move |stack: &Stack| {
        stack.output("values", cases().map(|(expression, _)| expression));
        Ok(())
    };
    for outputs in outputs(blueprint) {
        for (index, (expression, expected)) in cases().into_iter().enumerate() {
            assert_eq!(outputs["values"][index], expected, "engine {index}");
            assert!(expression.known().is_none_or(|known| known == expected), "synth {index}");
        }
    }
}
