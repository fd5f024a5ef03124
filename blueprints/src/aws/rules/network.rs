//! Databases and login ports on AWS are not open to the internet.

use terrane::{Block, Review, prelude::*};

use crate::baseline::{
    network::{ANYWHERE, OPEN_PORT_MESSAGE, covers_private_port},
    values::{each, has_any, is_any, is_on, is_set},
};

pub fn private<'a>(review: &mut Review<'a>, block: &'a Block) {
    let get = |name: &str| block.get(name);
    match block.type_name() {
        "aws_db_instance" | "aws_rds_cluster_instance" | "aws_redshift_cluster" => {
            review.require(block, !is_on(&get("publicly_accessible")), "remove `publicly_accessible`");
        }
        "aws_default_security_group" | "aws_security_group" => {
            review.require(
                block,
                each(&get("ingress"), |rule| !is_open(&|name| rule.attribute(name))),
                OPEN_PORT_MESSAGE,
            );
        }
        "aws_security_group_rule" => {
            review.require(block, !is_any(&get("type"), &["ingress"]).and(is_open(&get)), OPEN_PORT_MESSAGE)
        }
        "aws_vpc_security_group_ingress_rule" => {
            let is_from_anywhere = is_any(&get("cidr_ipv4"), &ANYWHERE).or(is_any(&get("cidr_ipv6"), &ANYWHERE));
            review.require(block, !is_from_anywhere.and(has_private_port(&get, "ip_protocol")), OPEN_PORT_MESSAGE);
        }
        _ => {}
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
