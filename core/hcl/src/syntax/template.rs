//! Quoted strings, heredocs, and the interpolations and directives in them.

use super::{Cursor, Directive, Kind, Part, Result, SyntaxError, cursor::name_at};

/// A template while it is read.
#[derive(Default)]
struct Template {
    /// Until the end, a line of literal text that `~` strips is a part of its own, since `~` strips only that line.
    parts: Vec<Part>,
    /// Where the last line of the last part starts.
    line_start: usize,
    /// Whether that line has ended.
    is_after_line: bool,
    /// The literal parts that follow a `~}`.
    stripped: Vec<usize>,
    /// The directives that have not ended: `if`, `else` or `for`.
    open: Vec<&'static str>,
}

impl Cursor<'_> {
    /// Reads the rest of a string after its opening quote.
    pub(super) fn quoted(&mut self) -> Result<Kind> {
        let mut template = Template::default();
        loop {
            match self.rest().bytes().next() {
                Some(b'"') => break,
                Some(b'\\') => template.push(self.escape()?.encode_utf8(&mut [0; 4])),
                Some(b'\n' | b'\r') | None => return Err(self.error("this string has no closing quote on its line")),
                Some(_) => self.piece(&mut template)?,
            }
        }
        self.at += 1;
        self.end(template)
    }

    /// Reads the rest of a heredoc after its `<<`, up to the line end after its closing marker.
    pub(super) fn heredoc(&mut self) -> Result<Kind> {
        let (start, is_indented) = (self.at, self.rest().starts_with('-'));
        self.at += usize::from(is_indented);
        let marker = name_at(self.rest());
        self.at += marker.len();
        let line_end = ["\n", "\r\n"].into_iter().find(|end| !marker.is_empty() && self.rest().starts_with(end));
        self.at += line_end.ok_or_else(|| self.error("expected a name and the end of the line after `<<`"))?.len();
        let (mut template, mut is_line_start) = (Template::default(), true);
        loop {
            let rest = self.rest();
            if rest.is_empty() {
                let message = "this heredoc has no line with only its marker, and a line end after that".to_owned();
                return Err(SyntaxError { at: start, message });
            }
            let line = is_line_start.then(|| rest.split_once('\n')).flatten().map(|(line, _)| line);
            if let Some(line) = line.filter(|line| line.trim() == marker) {
                self.at += line.trim_end_matches('\r').len();
                break;
            }
            is_line_start = rest.starts_with('\n');
            self.piece(&mut template)?;
        }
        template.strip_starts();
        if is_indented {
            template.remove_indent();
        }
        self.end(template)
    }

    /// Reads all of the text as a template.
    pub(super) fn bare_template(&mut self) -> Result<Kind> {
        let mut template = Template::default();
        while !self.rest().is_empty() {
            self.piece(&mut template)?;
        }
        self.end(template)
    }

    /// Reads one interpolation, directive or character. The text must not have ended.
    fn piece(&mut self, template: &mut Template) -> Result<()> {
        let rest = self.rest();
        if rest.starts_with("$${") || rest.starts_with("%%{") {
            self.at += 3;
            template.push(&rest[1..3]);
        } else if rest.starts_with("${") || rest.starts_with("%{") {
            let strips_before = rest[2..].starts_with('~');
            self.at += 2 + usize::from(strips_before);
            if strips_before {
                template.strip_end();
            }
            let (part, strips_after) = self.nested(false, |cursor| {
                let part = match rest.starts_with('$') {
                    true => Part::Interpolation(cursor.expression()?),
                    false => cursor.directive(&mut template.open)?,
                };
                if cursor.eat("~}") { Ok((part, true)) } else { cursor.expect("}").map(|()| (part, false)) }
            })?;
            template.parts.push(part);
            template.stripped.extend(strips_after.then_some(template.parts.len()));
        } else {
            let length = rest.chars().next().map_or(0, char::len_utf8);
            self.at += length;
            template.push(&rest[..length]);
            template.is_after_line = rest.starts_with('\n');
        }
        Ok(())
    }

    fn directive(&mut self, open: &mut Vec<&'static str>) -> Result<Part> {
        const KEYWORDS: &str = "`if`, `else`, `endif`, `for` or `endfor`";
        match (self.name(KEYWORDS)?, open.last().copied()) {
            ("if", _) => {
                open.push("if");
                return Ok(Part::Directive(Some(self.expression()?), Directive::If));
            }
            ("for", _) => {
                open.push("for");
                let (names, collection) = self.loop_head()?;
                return Ok(Part::Directive(Some(collection), Directive::For(names)));
            }
            ("else", Some("if")) => {
                open.splice(open.len() - 1.., ["else"]);
                return Ok(Part::Directive(None, Directive::Else));
            }
            ("endif", Some("if" | "else")) | ("endfor", Some("for")) => drop(open.pop()),
            ("else" | "endif" | "endfor", _) => return Err(self.error("this directive does not match an open one")),
            _ => return Err(self.error(format!("expected {KEYWORDS}"))),
        }
        Ok(Part::Directive(None, Directive::End))
    }

    fn escape(&mut self) -> Result<char> {
        let rest = self.rest();
        let code = |digits: usize| {
            let code = rest.get(2..2 + digits).filter(|code| code.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
            Some((char::from_u32(u32::from_str_radix(code, 16).ok()?)?, 2 + digits))
        };
        let escape = match rest.as_bytes().get(1) {
            Some(b'n') => Some(('\n', 2)),
            Some(b'r') => Some(('\r', 2)),
            Some(b't') => Some(('\t', 2)),
            Some(same @ (b'"' | b'\\')) => Some((char::from(*same), 2)),
            Some(b'u') => code(4),
            Some(b'U') => code(8),
            _ => None,
        };
        let (character, length) =
            escape.ok_or_else(|| self.error(r"this is not an escape; write a backslash as `\\`"))?;
        self.at += length;
        Ok(character)
    }

    fn end(&self, mut template: Template) -> Result<Kind> {
        template.strip_starts();
        let Template { mut parts, open, .. } = template;
        if let Some(directive) = open.last() {
            let end = if *directive == "for" { "endfor" } else { "endif" };
            return Err(self.error(format!("expected `%{{ {end} }}` before the end of the template")));
        }
        parts.dedup_by(|later, earlier| match (later, earlier) {
            (Part::Literal(later), Part::Literal(earlier)) => {
                earlier.push_str(later);
                true
            }
            _ => false,
        });
        parts.shrink_to_fit();
        Ok(match &mut parts[..] {
            [] => Kind::Text(String::new()),
            [Part::Literal(text)] => Kind::Text(std::mem::take(text)),
            _ => Kind::Template(parts),
        })
    }
}

impl Template {
    fn push(&mut self, text: &str) {
        let is_stripped = self.stripped.last().is_some_and(|index| index + 1 == self.parts.len());
        match self.parts.last_mut() {
            Some(Part::Literal(literal)) if !(self.is_after_line && is_stripped) => {
                if self.is_after_line {
                    self.line_start = literal.len();
                }
                literal.push_str(text);
            }
            _ => {
                self.line_start = 0;
                self.parts.push(Part::Literal(text.to_owned()));
            }
        }
        self.is_after_line = false;
    }

    fn strip_end(&mut self) {
        let Some(Part::Literal(text)) = self.parts.last_mut() else { return };
        let line = text.split_off(self.line_start).trim_end().to_owned();
        match text.is_empty() {
            true => *text = line,
            false => self.parts.push(Part::Literal(line)),
        }
    }

    fn strip_starts(&mut self) {
        for index in std::mem::take(&mut self.stripped) {
            if let Some(Part::Literal(text)) = self.parts.get_mut(index) {
                *text = text.trim_start().to_owned();
            }
        }
    }

    /// Removes the indent that all lines have. A blank line does not count, and stays as it is. A line that starts
    /// with something computed has no indent.
    fn remove_indent(&mut self) {
        let (mut least, mut is_line_start) = (usize::MAX, true);
        for part in &self.parts {
            match part {
                Part::Literal(text) => {
                    for (line, _) in lines(text, &mut is_line_start).filter(|(_, has_indent)| *has_indent) {
                        least = least.min(line.chars().take_while(|next| next.is_whitespace()).count());
                    }
                }
                _ if is_line_start => return,
                _ => {}
            }
        }
        is_line_start = true;
        for part in &mut self.parts {
            if let Part::Literal(text) = part {
                let lines = lines(text, &mut is_line_start);
                *text = lines
                    .flat_map(|(line, has_indent)| line.chars().skip(if has_indent { least } else { 0 }))
                    .collect();
            }
        }
    }
}

/// The lines of a literal part, each with whether its indent counts. An empty part is one line.
fn lines<'a>(text: &'a str, is_line_start: &mut bool) -> impl Iterator<Item = (&'a str, bool)> {
    text.split_inclusive('\n').chain(text.is_empty().then_some("")).map(|line| {
        let is_blank = line.trim_start().is_empty() && line.ends_with('\n');
        (line, std::mem::replace(is_line_start, line.ends_with('\n')) && !is_blank)
    })
}
