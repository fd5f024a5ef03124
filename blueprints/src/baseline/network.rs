//! The ports that must not be open to the internet.

use terrane::prelude::*;

pub const ANYWHERE: [&str; 2] = ["0.0.0.0/0", "::/0"];
/// SSH, SQL Server, MySQL, remote desktop, PostgreSQL, Redis and MongoDB.
const PRIVATE_PORTS: [u16; 7] = [22, 1433, 3306, 3389, 5432, 6379, 27017];
pub const OPEN_PORT_MESSAGE: &str =
    "database and login ports must be closed to the internet; allow only narrower sources, or other ports";

pub fn covers_private_port(from: &Expr<Number>, to: &Expr<Number>) -> Expr<bool> {
    let covers = func::anytrue(PRIVATE_PORTS.map(|port| from.le(port).and(to.ge(port))));
    // A port that only Terraform knows may turn out to be null.
    if covers.known().is_some() { covers } else { func::try_(covers, false) }
}
