//! Who can connect, and what a role may do.

use terrane::{Review, prelude::*};

use super::values::{each, has_any, is_any, is_on, is_set, resources, statements};

const ANYWHERE: [&str; 2] = ["0.0.0.0/0", "::/0"];
/// SSH, SQL Server, MySQL, remote desktop, PostgreSQL, Redis and MongoDB.
const PRIVATE_PORTS: [u16; 7] = [22, 1433, 3306, 3389, 5432, 6379, 27017];
const OPEN: &str = "it opens a database or login port to the whole internet; narrow its source or its ports";

pub fn private_network(review: &mut Review<'_>) {
    for block in resources(review) {
        let get = |name: &str| block.get(name);
        match block.type_name() {
            "aws_db_instance" | "aws_rds_cluster_instance" => {
                review.require(block, !is_on(&get("publicly_accessible")), "remove `publicly_accessible`");
            }
            "aws_security_group" => {
                review.require(block, each(&get("ingress"), |rule| !is_open(&|name| rule.attribute(name))), OPEN);
            }
            "aws_security_group_rule" => {
                review.require(block, !is_any(&get("type"), &["ingress"]).and(is_open(&get)), OPEN)
            }
            "aws_vpc_security_group_ingress_rule" => {
                let is_from_anywhere = is_any(&get("cidr_ipv4"), &ANYWHERE).or(is_any(&get("cidr_ipv6"), &ANYWHERE));
                review.require(block, !is_from_anywhere.and(has_private_port(&get, "ip_protocol")), OPEN);
            }
            "google_compute_firewall" => {
                let is_open = has_any(&get("source_ranges"), &ANYWHERE)
                    .and(!each(&get("allow"), |rule| !allows_private_port(rule)));
                review.require(block, !is_open, OPEN);
            }
            "google_sql_database_instance" => {
                let networks = get("settings.ip_configuration.authorized_networks");
                review.require(block, each(&networks, |network| !is_any(&network.attribute("value"), &ANYWHERE)), OPEN);
            }
            _ => {}
        }
    }
}

pub fn no_admin_policies(review: &mut Review<'_>) {
    const TYPES: [&str; 4] = ["aws_iam_group_policy", "aws_iam_policy", "aws_iam_role_policy", "aws_iam_user_policy"];
    for block in resources(review).filter(|block| TYPES.contains(&block.type_name())) {
        let policy = block.get("policy");
        let allows_all = match statements(&policy) {
            Some(statements) => func::anytrue(statements.iter().map(|statement| {
                is_any(&statement.attribute("Effect"), &["Allow"]).and(has_any(&statement.attribute("Action"), &["*", "*:*"]))
            })),
            None => raw_expr!(
                r#"anytrue([for s in flatten([jsondecode({policy}).Statement]) : s.Effect == "Allow" && length(setintersection(flatten([try(s.Action, [])]), ["*", "*:*"])) > 0])"#
            )
            .cast(),
        };
        review.require(block, !allows_all, "it allows every action; list those that are needed");
    }
}

fn is_open(get: &dyn Fn(&str) -> Expr<Any>) -> Expr<bool> {
    let is_from_anywhere = has_any(&get("cidr_blocks"), &ANYWHERE).or(has_any(&get("ipv6_cidr_blocks"), &ANYWHERE));
    is_from_anywhere.and(has_private_port(get, "protocol"))
}

fn has_private_port(get: &dyn Fn(&str) -> Expr<Any>, protocol: &str) -> Expr<bool> {
    let (protocol, [from, to]) = (get(protocol), ["from_port", "to_port"].map(get));
    let is_all = is_any(&protocol, &["-1", "all"]);
    if !is_set(&from) || !is_set(&to) {
        return is_all;
    }
    let [from, to] = [from, to].map(|port| port.cast::<Number>());
    let covers = func::anytrue(PRIVATE_PORTS.map(|port| func::try_(from.le(port).and(to.ge(port)), false)));
    let known = from.known().and_then(|from| from.as_i64()).zip(to.known().and_then(|to| to.as_i64()));
    let covers = known.map_or(covers, |(from, to)| Expr::new(covers_private_port(from, to)));
    is_all.or(is_any(&protocol, &["6", "tcp", "TCP"]).and(covers))
}

/// Google gives ports as `"22"` or `"20-30"`, and none means all.
fn allows_private_port(rule: &Expr<Any>) -> Expr<bool> {
    let is_private = |range: &Expr<Any>| match range.known() {
        Some(known) => {
            let text = known.as_str().map_or_else(|| known.to_string(), str::to_owned);
            let (from, to) = text.split_once('-').unwrap_or((&text, &text));
            Expr::new(from.parse().ok().zip(to.parse().ok()).is_some_and(|(from, to)| covers_private_port(from, to)))
        }
        None => {
            let ends = func::split("-", func::tostring(range)).map(func::tonumber);
            let (from, to) = (ends.get(0), func::element(&ends, 1));
            func::anytrue(PRIVATE_PORTS.map(|port| from.le(port).and(to.ge(port))))
        }
    };
    let ports = rule.attribute("ports");
    let is_every_port = !is_set(&ports) || ports.known().is_some_and(|ports| ports == serde_json::json!([]));
    let covers = if is_every_port { Expr::new(true) } else { !each(&ports, |range| !is_private(range)) };
    is_any(&rule.attribute("protocol"), &["6", "all", "tcp"]).and(covers)
}

fn covers_private_port(from: i64, to: i64) -> bool {
    PRIVATE_PORTS.iter().any(|port| (from..=to).contains(&i64::from(*port)))
}
