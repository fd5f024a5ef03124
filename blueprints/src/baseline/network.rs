//! Databases and logins are not open to the internet.

use terrane::{Review, prelude::*};

use super::values::{each, has_any, is_any, is_on, is_set, some};

const ANYWHERE: [&str; 2] = ["0.0.0.0/0", "::/0"];
/// SSH, SQL Server, MySQL, remote desktop, PostgreSQL, Redis and MongoDB.
const PRIVATE_PORTS: [u16; 7] = [22, 1433, 3306, 3389, 5432, 6379, 27017];
const OPEN: &str = "it opens a database or login port to the whole internet; narrow its source or its ports";

pub fn private_network(review: &mut Review<'_>) {
    for &block in review.resources() {
        let get = |name: &str| block.get(name);
        match block.type_name() {
            "aws_db_instance" | "aws_rds_cluster_instance" | "aws_redshift_cluster" => {
                review.require(block, !is_on(&get("publicly_accessible")), "remove `publicly_accessible`");
            }
            "aws_default_security_group" | "aws_security_group" => {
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
                let is_open = has_any(&get("source_ranges"), &ANYWHERE).and(some(&get("allow"), allows_private_port));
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
    is_all.or(is_any(&protocol, &["6", "tcp", "TCP"]).and(covers_private_port(&from.cast(), &to.cast())))
}

/// Google gives ports as `"22"` or `"20-30"`, and none means all.
fn allows_private_port(rule: &Expr<Any>) -> Expr<bool> {
    let is_private = |range: &Expr<Any>| match range.known() {
        Some(known) => {
            let text = known.as_str().map_or_else(|| known.to_string(), str::to_owned);
            let (from, to) = text.split_once('-').unwrap_or((&text, &text));
            let [from, to] = [from, to].map(|port| Expr::new(port.parse::<u32>().unwrap_or(0)));
            covers_private_port(&from, &to)
        }
        None => {
            let ends = func::split("-", func::tostring(range)).map(func::tonumber);
            covers_private_port(&ends.get(0), &func::element(&ends, 1))
        }
    };
    let ports = rule.attribute("ports");
    let covers = some(&ports, is_private).or(each(&ports, |_| Expr::new(false)));
    is_any(&rule.attribute("protocol"), &["6", "all", "tcp"]).and(covers)
}

fn covers_private_port(from: &Expr<Number>, to: &Expr<Number>) -> Expr<bool> {
    let covers = func::anytrue(PRIVATE_PORTS.map(|port| from.le(port).and(to.ge(port))));
    // A port that only Terraform knows may turn out to be null.
    if covers.known().is_some() { covers } else { func::try_(covers, false) }
}
