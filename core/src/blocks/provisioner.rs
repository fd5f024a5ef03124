//! Provisioners and their connections.

use super::body::Body;
use crate::{
    IntoExpr, List, Map, Number,
    expr::node::{Field, Node},
    schema::flag::{BLOCK, LITERAL, MAP, SENSITIVE, SEQUENCE, SINGLE, UNQUOTED},
};

/// A step that runs when a resource is created or destroyed. See [`Resource::provisioner`](crate::Resource::provisioner).
#[derive(Clone, Debug)]
#[must_use]
pub struct Provisioner(&'static str, Body);

/// How provisioners reach a machine.
#[derive(Clone, Debug)]
#[must_use]
pub struct Connection(Body);

macro_rules! setters {
    ($body:tt: $($(#[$doc:meta])* $name:ident($type:ty) $flags:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, value: impl IntoExpr<$type>) -> Self {
            self.$body.put(stringify!($name), $flags, value.into_expr().0);
            self
        }
    )*};
}

impl Provisioner {
    /// Runs a shell command where the engine runs. Pass values through [`environment`](Self::environment), which
    /// needs no quoting.
    pub fn local_exec(command: impl IntoExpr<String>) -> Self {
        Self("local-exec", Body::new().set("command", 0, command))
    }

    /// Runs commands on the connection's machine.
    pub fn remote_exec(commands: impl IntoExpr<List<String>>) -> Self {
        Self("remote-exec", Body::new().set("inline", 0, commands))
    }

    /// Copies local scripts to the connection's machine and runs them.
    pub fn remote_scripts(paths: impl IntoExpr<List<String>>) -> Self {
        Self("remote-exec", Body::new().set("scripts", 0, paths))
    }

    /// Copies a local file or folder to the connection's machine.
    pub fn file(source: impl IntoExpr<String>, destination: impl IntoExpr<String>) -> Self {
        Self("file", Body::new().set("source", 0, source).set("destination", 0, destination))
    }

    /// Writes text to a file on the connection's machine.
    pub fn file_content(content: impl IntoExpr<String>, destination: impl IntoExpr<String>) -> Self {
        Self("file", Body::new().set("content", 0, content).set("destination", 0, destination))
    }

    setters! { 1:
        /// Environment variables of a local command.
        environment(Map<String>) MAP;
        /// The folder that a local command runs in.
        working_dir(String) 0;
        /// The program and arguments that a local command is given to, in place of the shell.
        interpreter(List<String>) SEQUENCE;
        /// Keeps a local command itself out of the engine's output.
        quiet(bool) 0;
    }

    /// Runs before the resource is destroyed, not after it is created.
    pub fn when_destroyed(self) -> Self {
        Self(self.0, self.1.set::<String>("when", LITERAL | UNQUOTED, "destroy"))
    }

    /// Lets the apply go on if this step fails.
    pub fn continue_on_failure(self) -> Self {
        Self(self.0, self.1.set::<String>("on_failure", LITERAL | UNQUOTED, "continue"))
    }

    /// Uses a connection of its own in place of the resource's.
    pub fn connection(self, connection: Connection) -> Self {
        Self(self.0, self.1.with("connection".into(), BLOCK | SINGLE, connection.seal()))
    }

    pub(crate) fn seal(self) -> Node {
        Node::object(vec![Field::new(self.0, BLOCK | SINGLE, self.1.seal())])
    }
}

impl Connection {
    /// Connects to `host` by SSH.
    pub fn ssh(host: impl IntoExpr<String>) -> Self {
        Self(Body::new().set::<String>("type", 0, "ssh").set("host", 0, host))
    }

    /// Connects to `host` by WinRM.
    pub fn winrm(host: impl IntoExpr<String>) -> Self {
        Self(Body::new().set::<String>("type", 0, "winrm").set("host", 0, host))
    }

    setters! { 0:
        /// The user to log in as.
        user(String) 0;
        /// The user's password.
        password(String) SENSITIVE;
        /// The port to connect to.
        port(Number) 0;
        /// How long to keep trying, such as `5m`.
        timeout(String) 0;
        /// Where scripts are copied to on the machine.
        script_path(String) 0;
        /// The contents of an SSH key.
        private_key(String) SENSITIVE;
        /// The contents of a signed SSH certificate.
        certificate(String) 0;
        /// Whether to use the SSH agent.
        agent(bool) 0;
        /// The SSH agent's identity to prefer.
        agent_identity(String) 0;
        /// The public key that the machine must present.
        host_key(String) 0;
        /// `unix` or `windows`.
        target_platform(String) 0;
        /// A machine to connect through.
        bastion_host(String) 0;
        /// The public key that the bastion must present.
        bastion_host_key(String) 0;
        /// The bastion's port.
        bastion_port(Number) 0;
        /// The user on the bastion.
        bastion_user(String) 0;
        /// That user's password.
        bastion_password(String) SENSITIVE;
        /// The contents of that user's SSH key.
        bastion_private_key(String) SENSITIVE;
        /// The contents of that user's signed certificate.
        bastion_certificate(String) 0;
        /// `http`, `https` or `socks5`, for a proxy to connect through.
        proxy_scheme(String) 0;
        /// The proxy's host.
        proxy_host(String) 0;
        /// The proxy's port.
        proxy_port(Number) 0;
        /// The user on the proxy.
        proxy_user_name(String) 0;
        /// That user's password.
        proxy_user_password(String) SENSITIVE;
        /// Whether WinRM uses HTTPS.
        https(bool) 0;
        /// Whether WinRM skips checking the certificate.
        insecure(bool) 0;
        /// Whether WinRM authenticates by NTLM.
        use_ntlm(bool) 0;
        /// The certificate authority that WinRM trusts.
        cacert(String) 0;
    }

    pub(crate) fn seal(self) -> Node {
        self.0.seal()
    }
}
