//! Expressions other than templates.

use super::{Call, Cursor, Expression, Kind, LoopNames, Result, Step};

const MAX_OPERATORS: usize = 128;
const ARITHMETIC: [&str; 5] = ["+", "-", "*", "/", "%"];
const LOGICAL: [&str; 8] = ["==", "!=", "<=", ">=", "<", ">", "&&", "||"];

impl Cursor<'_> {
    pub(super) fn expression(&mut self) -> Result<Expression> {
        let (start, condition) = (self.next_start(), self.operation()?);
        if !self.eat("?") {
            return Ok(condition);
        }
        let kind = self.deeper(|cursor| {
            let first = cursor.expression()?;
            cursor.expect(":")?;
            Ok(Kind::Conditional(Box::new([condition, first, cursor.expression()?])))
        })?;
        Ok(self.since(start, kind))
    }

    /// Reads the rest of `for a, b in COLLECTION`.
    pub(super) fn loop_head(&mut self) -> Result<(LoopNames, Expression)> {
        let mut names = LoopNames { key: None, value: self.name("a name after `for`")?.to_owned() };
        if self.eat(",") {
            names = LoopNames { key: Some(names.value), value: self.name("a second name")?.to_owned() };
        }
        if self.keyword("in") { Ok((names, self.expression()?)) } else { Err(self.expected("`in`")) }
    }

    fn operation(&mut self) -> Result<Expression> {
        let (start, first) = (self.next_start(), self.traversal()?);
        let (mut others, mut operators) = (Vec::new(), Vec::new());
        // A comment that is still here has no end.
        while !self.peek().starts_with("/*")
            && let Some(operator) = ARITHMETIC.iter().chain(&LOGICAL).find(|operator| self.eat(operator))
        {
            if others.len() == MAX_OPERATORS {
                return Err(self.error(format!("there are more than {MAX_OPERATORS} chained operators")));
            }
            operators.push(*operator);
            others.push(self.traversal()?);
        }
        if others.is_empty() {
            return Ok(first);
        }
        let is_arithmetic = operators.iter().all(|operator| ARITHMETIC.contains(operator));
        let operands = [first].into_iter().chain(others).collect();
        Ok(self.since(start, Kind::Operation { is_arithmetic, operators: operators.into(), operands }))
    }

    fn traversal(&mut self) -> Result<Expression> {
        let (start, kind) = (self.next_start(), self.term()?);
        let (first, mut steps) = (self.since(start, kind), Vec::new());
        // `[*]` takes all the steps after it, and `.*` those up to the next bracket.
        let (mut dotted_splat, mut bracketed_splats) = (None, Vec::new());
        let close = |steps: &mut Vec<Step>, splat: usize| steps[splat] = Step::Splat(steps.len() - splat - 1);
        loop {
            if self.eat("[") {
                dotted_splat.take().into_iter().for_each(|splat| close(&mut steps, splat));
                steps.push(self.closed_by("]", |cursor| match cursor.eat("*") {
                    true => Ok(Step::Splat(0)),
                    false => cursor.expression().map(Step::Index),
                })?);
                bracketed_splats.extend(matches!(steps.last(), Some(Step::Splat(_))).then(|| steps.len() - 1));
            } else if self.peek().starts_with("...") || !self.eat(".") {
                break;
            } else if dotted_splat.is_none() && self.eat("*") {
                dotted_splat = Some(steps.len());
                steps.push(Step::Splat(0));
            } else if number_at(self.peek()).contains('.') {
                return Err(self.error("write these indices in brackets, as in `[0][1]`"));
            } else if !number_at(self.peek()).is_empty() {
                let (start, index) = (self.next_start(), self.number()?);
                steps.push(Step::Index(self.since(start, index)));
            } else {
                steps.push(Step::Attribute(self.name("an attribute's name")?.to_owned(), self.at));
            }
        }
        bracketed_splats.into_iter().chain(dotted_splat).for_each(|splat| close(&mut steps, splat));
        Ok(if steps.is_empty() { first } else { self.since(start, Kind::Traversal(first.into(), steps.into())) })
    }

    fn term(&mut self) -> Result<Kind> {
        if self.eat("\"") {
            self.quoted()
        } else if self.eat("<<") {
            self.heredoc()
        } else if self.eat("(") {
            Ok(Kind::Parenthesis(self.closed_by(")", Self::expression)?.into()))
        } else if self.eat("[") {
            self.closed_by("]", |cursor| match cursor.keyword("for") {
                true => cursor.for_expression(false),
                false => cursor.list("]").map(Kind::Array),
            })
        } else if self.eat("{") {
            self.skip_lines();
            match self.keyword("for") {
                true => self.closed_by("}", |cursor| cursor.for_expression(true)),
                false => self.nested(true, Self::object),
            }
        } else if self.eat("!") {
            Ok(Kind::Not(self.deeper(Self::traversal)?.into()))
        } else if self.eat("-") {
            Ok(Kind::Negative(self.deeper(Self::traversal)?.into()))
        } else if number_at(self.peek()).is_empty() {
            self.name_or_call()
        } else {
            self.number()
        }
    }

    fn name_or_call(&mut self) -> Result<Kind> {
        let mut name = self.name("an expression")?.to_owned();
        while self.eat("::") {
            name.extend(["::", self.name("a function's name")?]);
        }
        if self.peek().starts_with('(') || name.contains(':') {
            self.expect("(")?;
            let (arguments, expands) = self.closed_by(")", |cursor| Ok((cursor.list(")")?, cursor.eat("..."))))?;
            return Ok(Kind::Call(Box::new(Call { name, arguments, expands })));
        }
        Ok(match &*name {
            "null" => Kind::Null,
            "true" | "false" => Kind::Bool(name == "true"),
            _ => Kind::Name(name),
        })
    }

    fn number(&mut self) -> Result<Kind> {
        let length = number_at(self.peek()).len();
        let digits = self.take(length);
        let approximate: f64 = digits.parse().map_err(|_| self.error("this is not a number"))?;
        // `5.0` is the same number as `5`.
        let whole = digits.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
        let digits = whole.map_or(digits, |(whole, _)| whole);
        Ok(Kind::Number(digits.parse::<u64>().ok().map(Into::into).or(serde_json::Number::from_f64(approximate))))
    }

    /// Expressions with commas between them, up to the bracket `close`.
    fn list(&mut self, close: &str) -> Result<Vec<Expression>> {
        let mut members = Vec::new();
        while !self.peek().starts_with(close) {
            members.push(self.expression()?);
            if !self.eat(",") {
                break;
            }
        }
        members.shrink_to_fit();
        Ok(members)
    }

    /// Reads the members of an object, and its closing brace.
    fn object(&mut self) -> Result<Kind> {
        let mut members = Vec::new();
        while !self.eat("}") {
            let key = self.expression()?;
            if !self.eat(":") {
                self.expect("=")?;
            }
            members.push((key, self.expression()?));
            if !(self.eat(",") || self.is_at_line_end() || self.peek().starts_with('}')) {
                return Err(self.expected("`,`, `}` or the end of the line"));
            }
            self.skip_lines();
        }
        members.shrink_to_fit();
        Ok(Kind::Object(members))
    }

    fn for_expression(&mut self, is_object: bool) -> Result<Kind> {
        let (names, collection) = self.loop_head()?;
        let (mut parts, mut is_grouped) = (vec![collection], false);
        self.expect(":")?;
        parts.push(self.expression()?);
        if is_object {
            self.expect("=>")?;
            parts.push(self.expression()?);
            is_grouped = self.eat("...");
        }
        if self.keyword("if") {
            parts.push(self.expression()?);
        }
        Ok(Kind::For { is_object, is_grouped, names: names.into(), parts: parts.into() })
    }

    /// Runs `read` between brackets, where line ends are only space, and then reads the bracket `close`.
    fn closed_by<T>(&mut self, close: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.nested(false, |cursor| {
            let inner = read(cursor)?;
            cursor.expect(close).map(|()| inner)
        })
    }

    fn since(&self, start: usize, kind: Kind) -> Expression {
        Expression { kind, bytes: start..self.at }
    }
}

/// What the engines take for one number at the start of `text`. It is empty if there is none.
fn number_at(text: &str) -> &str {
    let mut length = 0;
    loop {
        length += match text.as_bytes()[length..] {
            [b'0'..=b'9', ..] => 1,
            _ if length == 0 => break,
            [b'.', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => break,
        };
    }
    text[..length].trim_end_matches('.')
}
