//! Finds the statements that name a database. It reads only the first words of each statement.

use super::report::Operation;
use crate::database::url::Kind;

/// Enough for `CREATE OR REPLACE TABLE IF NOT EXISTS name .`.
const WORDS_READ: usize = 10;

#[derive(PartialEq)]
enum Token {
    Word(String),
    Quoted(String),
    Sign(u8),
}

struct Lexer<'a> {
    rest: &'a [u8],
    kind: Kind,
}

/// What `sql` would do to which databases.
pub fn requests(kind: Kind, sql: &[u8]) -> Vec<(Operation, String)> {
    let mut lexer = Lexer { rest: sql, kind };
    let mut found = Vec::new();
    while !lexer.rest.is_empty() {
        let mut statement = lexer.by_ref().take_while(|token| *token != Token::Sign(b';')).fuse();
        let head: Vec<Token> = statement.by_ref().take(WORDS_READ).collect();
        statement.for_each(drop);
        found.extend(request(kind, &head));
    }
    found
}

fn request(kind: Kind, head: &[Token]) -> Option<(Operation, String)> {
    let is_among = |token: &Token, words: &str| matches!(token, Token::Word(word) if words.split(' ').any(|it| it.eq_ignore_ascii_case(word)));
    let name = |token: &Token| match token {
        Token::Word(word) if kind == Kind::Postgres => Some(word.to_ascii_lowercase()),
        Token::Word(name) | Token::Quoted(name) => Some(name.clone()),
        Token::Sign(_) => None,
    };
    let (verb, rest) = head.split_first()?;
    let is_mysql = kind == Kind::Mysql;
    if is_mysql && is_among(verb, "use") {
        return Some((Operation::LogIn, name(rest.first()?)?));
    }
    let fillers = "or replace if not exists ignore into from table view temporary";
    let words: Vec<&Token> = rest.iter().filter(|token| !is_among(token, fillers)).collect();
    match words[..] {
        [noun, database, ..] if is_among(noun, if is_mysql { "database schema" } else { "database" }) => {
            let replaces = rest.iter().take(2).any(|token| is_among(token, "replace"));
            let action = if is_among(verb, "drop") || replaces {
                Operation::Drop
            } else if is_among(verb, "create") {
                Operation::Create
            // MySQL's `ALTER DATABASE` may leave the name out.
            } else if is_among(verb, "alter")
                && !is_among(database, "default character charset collate comment")
            {
                Operation::Change
            } else {
                return None;
            };
            Some((action, name(database)?))
        }
        [database, Token::Sign(b'.'), ..]
            if is_mysql
                && is_among(verb, "insert replace update delete create alter drop truncate rename") =>
        {
            // In `DELETE t.* FROM t`, the first name is a table's.
            let is_table = is_among(verb, "delete") && !is_among(rest.first()?, "from");
            if is_table { None } else { Some((Operation::Change, name(database)?)) }
        }
        _ => None,
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

impl<'a> Lexer<'a> {
    fn take_bytes(&mut self, count: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(count.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take_run(&mut self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take_bytes(self.rest.iter().take_while(|byte| belongs(**byte)).count())
    }

    fn skip_past(&mut self, end: &[u8]) {
        self.take_bytes(memchr::memmem::find(self.rest, end).map_or(self.rest.len(), |at| at + end.len()));
    }

    /// The text between the quotes that begin here. `escape` is the byte that hides the next one.
    fn quoted(&mut self, escape: Option<u8>) -> Token {
        let quote = self.take_bytes(1).first().copied();
        let mut text = Vec::new();
        while let [byte] = *self.take_bytes(1) {
            let is_doubled = Some(byte) == quote && self.rest.first().copied() == quote;
            if is_doubled || Some(byte) == escape {
                text.extend(self.take_bytes(1));
            } else if Some(byte) == quote {
                break;
            } else {
                text.push(byte);
            }
        }
        Token::Quoted(String::from_utf8_lossy(&text).into_owned())
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        let is_mysql = self.kind == Kind::Mysql;
        loop {
            match self.rest {
                [] => return None,
                [..=b' ', ..] => _ = self.take_bytes(1),
                // MySQL runs what is in `/*!40000 ... */`.
                [b'/', b'*', b'!', ..] if is_mysql => {
                    self.take_bytes(3);
                    self.take_run(|byte| byte.is_ascii_digit());
                }
                [b'*', b'/', ..] if is_mysql => _ = self.take_bytes(2),
                [b'/', b'*', ..] => self.skip_past(b"*/"),
                [b'-', b'-', ..] => self.skip_past(b"\n"),
                [b'#', ..] if is_mysql => self.skip_past(b"\n"),
                [b'`', ..] if is_mysql => return Some(self.quoted(None)),
                [b'\'' | b'"', ..] => return Some(self.quoted(is_mysql.then_some(b'\\'))),
                [b'e' | b'E', b'\'', ..] if !is_mysql => {
                    self.take_bytes(1);
                    return Some(self.quoted(Some(b'\\')));
                }
                [b'$', after @ ..] if !is_mysql => {
                    let length = after.iter().take_while(|byte| is_word_byte(**byte)).count();
                    let tag = self.take_bytes(if after.get(length) == Some(&b'$') { length + 2 } else { 1 });
                    if tag.len() > 1 {
                        self.skip_past(tag);
                    }
                    return Some(Token::Sign(b'$'));
                }
                [byte, ..] if is_word_byte(*byte) => {
                    let word = self.take_run(|byte| is_word_byte(byte) || byte == b'$');
                    return Some(Token::Word(String::from_utf8_lossy(word).into_owned()));
                }
                [byte, ..] => {
                    self.take_bytes(1);
                    return Some(Token::Sign(*byte));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;
    use Operation::*;

    #[test]
    fn statements_that_name_a_database_are_found() {
        for (kind, sql, action, name) in [
            (Postgres, "DROP DATABASE Shop", Drop, "shop"),
            (
                Postgres,
                "/* x */ drop -- y\r\n database if exists \"My \"\"db\" with (force);",
                Drop,
                "My \"db",
            ),
            (Postgres, "select ';', E'\\';', $a$;$a$, $1; create database x template shop", Create, "x"),
            (Postgres, "alter database shop rename to y", Change, "shop"),
            (Mysql, "\0\x01use `sh``op`", LogIn, "sh`op"),
            (Mysql, "select 'a\\';' # ;\n; USE Shop", LogIn, "Shop"),
            (Mysql, "/*!40000 DROP DATABASE IF EXISTS `shop`*/", Drop, "shop"),
            (Mysql, "CREATE SCHEMA /*!32312 IF NOT EXISTS*/ shop", Create, "shop"),
            (Mysql, "create or replace database shop", Drop, "shop"),
            (Mysql, "create table if not exists `shop`.`t` (a int)", Change, "shop"),
            (Mysql, "insert ignore into shop.t values (1)", Change, "shop"),
            (Mysql, "delete from shop . t", Change, "shop"),
        ] {
            assert_eq!(requests(kind, sql.as_bytes()), [(action, name.to_owned())], "{sql}");
        }
    }

    #[test]
    fn text_that_only_looks_like_one_is_not() {
        for (kind, sql) in [
            (Postgres, "insert into notes values ('x; drop database shop')"),
            (Postgres, "do $$ begin; drop database shop; end $$"),
            (Postgres, "drop schema shop; create table shop.t (); -- ; drop database shop"),
            (Postgres, "select database from t; 'unfinished"),
            (Mysql, "update shop set shop.a = 1; select shop.a from shop use index (i)"),
            (Mysql, "delete shop.* from shop; alter database character set utf8; ;"),
        ] {
            assert_eq!(requests(kind, sql.as_bytes()), [], "{sql}");
        }
    }
}
