//! Databases and login ports on Google Cloud are not open to the internet.

use terrane::{Block, Review, prelude::*};

use crate::baseline::{
    network::{ANYWHERE, OPEN_PORT_MESSAGE, covers_private_port},
    values::{each, has_any, is_any, some},
};

pub fn private<'a>(review: &mut Review<'a>, block: &'a Block) {
    let get = |name: &str| block.get(name);
    match block.type_name() {
        "google_compute_firewall" => {
            let is_open = has_any(&get("source_ranges"), &ANYWHERE).and(some(&get("allow"), allows_private_port));
            review.require(block, !is_open, OPEN_PORT_MESSAGE);
        }
        "google_sql_database_instance" => {
            let networks = get("settings.ip_configuration.authorized_networks");
            review.require(
                block,
                each(&networks, |network| !is_any(&network.attribute("value"), &ANYWHERE)),
                OPEN_PORT_MESSAGE,
            );
        }
        _ => {}
    }
}

/// A firewall rule lists ports as `"22"` or `"20-30"`. An empty list means every port.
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
