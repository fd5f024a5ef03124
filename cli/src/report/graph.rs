//! The graph of stacks, as Mermaid or DOT.

use std::collections::{BTreeMap, BTreeSet};

use terrane_common::StackPath;

use crate::{
    project::{Fleet, Stacks},
    support::text::counted,
};

pub struct Graph {
    /// By the path of the stack or environment.
    pub nodes: BTreeMap<String, Node>,
    /// From dependency to dependent.
    edges: BTreeSet<(String, String)>,
}

#[derive(Default)]
pub struct Node {
    /// A stack's environment, or an environment's organisation. The nodes of a group are drawn together.
    group: String,
    name: String,
    pub note: Option<String>,
    pub is_highlighted: bool,
}

impl Graph {
    pub fn of(fleet: &Fleet, stacks: &Stacks) -> Self {
        let edges = stacks.iter().flat_map(|dependent| {
            let dependencies =
                fleet.dependencies(dependent).into_iter().filter(|dependency| stacks.contains(dependency));
            dependencies.map(|dependency| (dependency.to_string(), dependent.to_string()))
        });
        let node = |stack: &StackPath| Node {
            group: stack.environment().into(),
            name: stack.name().into(),
            ..Node::default()
        };
        Self { nodes: stacks.iter().map(|stack| (stack.to_string(), node(stack))).collect(), edges: edges.collect() }
    }

    /// The same graph with one node for each environment.
    pub fn by_environment(&self) -> Self {
        let nodes = self.groups().into_iter().map(|(environment, members)| {
            let is_highlighted = members.iter().any(|(_, _, node)| node.is_highlighted);
            let (org, name) = environment.split_once('/').unwrap_or(("", environment));
            let note = Some(counted(members.len(), "stack"));
            (environment.to_owned(), Node { group: org.into(), name: name.into(), note, is_highlighted })
        });
        let edges = self.edges.iter().map(|(from, to)| (&self.nodes[from].group, &self.nodes[to].group));
        let edges = edges.filter(|(from, to)| from != to).map(|(from, to)| (from.to_owned(), to.to_owned()));
        Self { nodes: nodes.collect(), edges: edges.collect() }
    }

    pub fn mermaid(&self) -> String {
        let mut text = "flowchart LR\n".to_owned();
        for (index, (group, members)) in self.groups().into_iter().enumerate() {
            text += &format!("  subgraph g{index}[\"{}\"]\n", mermaid_text(group));
            for (id, label, node) in members {
                text += &format!("    n{id}[\"{}\"]\n", mermaid_text(&label));
                if node.is_highlighted {
                    text += &format!("    style n{id} stroke:#d00,stroke-width:3px\n");
                }
            }
            text += "  end\n";
        }
        text.extend(self.numbered_edges().map(|(from, to)| format!("  n{from} --> n{to}\n")));
        text
    }

    pub fn dot(&self) -> String {
        let mut text = "digraph stacks {\n  rankdir=LR\n  node [shape=box]\n".to_owned();
        for (index, (group, members)) in self.groups().into_iter().enumerate() {
            text += &format!("  subgraph cluster_{index} {{\n    label=\"{}\"\n", dot_text(group));
            text.extend(members.iter().map(|(id, label, _)| format!("    n{id} [label=\"{}\"]\n", dot_text(label))));
            text += "  }\n";
        }
        text.extend(self.numbered_edges().map(|(from, to)| format!("  n{from} -> n{to}\n")));
        text + "}\n"
    }

    /// The number, label and node of each member of each group.
    fn groups(&self) -> BTreeMap<&str, Vec<(usize, String, &Node)>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (id, node) in self.nodes.values().enumerate() {
            let (group, name) = (node.group.as_str(), &node.name);
            let label = node.note.as_ref().map_or(name.to_owned(), |note| format!("{name}: {note}"));
            groups.entry(group).or_default().push((id, label, node));
        }
        groups
    }

    fn numbered_edges(&self) -> impl Iterator<Item = (usize, usize)> {
        let ids: BTreeMap<&String, usize> = self.nodes.keys().zip(0..).collect();
        self.edges.iter().map(move |(from, to)| (ids[from], ids[to]))
    }
}

fn mermaid_text(text: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || " -_/.:".contains(character);
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) }).collect()
}

fn dot_text(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        let node = Node { group: "end".into(), name: "a\"]<b>\\".into(), ..Node::default() };
        let nodes = BTreeMap::from([(String::new(), node)]);
        let graph = Graph { nodes, edges: BTreeSet::new() };
        assert!(graph.mermaid().contains("g0[\"end\"]\n    n0[\"a#34;#93;#60;b#62;#92;\"]"));
        assert!(graph.dot().contains(r#"n0 [label="a\"]<b>\\"]"#));
    }
}
