use super::common;
use crate::config::{Config, Settings};
use crate::ops::inspect;
use crate::sys::redact;
use anyhow::Result;
use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Formatted, Item, KeyMut};

#[derive(clap::Args)]
pub struct ConfigArgs {
    /// Print the JSON Schema of the configuration instead
    #[arg(long)]
    schema: bool,
}

pub fn run(args: &ConfigArgs) -> Result<()> {
    if args.schema {
        common::print(serde_json::to_string_pretty(&schemars::schema_for!(Config))?);
        return Ok(());
    }
    let project = common::project()?;
    let detected = Settings::load(&project)?.resolve(&project, &project.main)?;
    let mut document: DocumentMut = toml::to_string(&detected.config)?.parse()?;
    Redactor::default().visit_document_mut(&mut document);
    let stacks = inspect::list_or_none(&detected.stacks);
    common::print(format_args!("# stacks: {stacks}\n{}", document.to_string().trim_end()));
    Ok(())
}

/// Hides secrets one value at a time, so that the whole stays valid TOML.
#[derive(Default)]
struct Redactor {
    key: String,
}

impl VisitMut for Redactor {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
        key.get().clone_into(&mut self.key);
        visit_mut::visit_table_like_kv_mut(self, key, item);
    }

    fn visit_string_mut(&mut self, text: &mut Formatted<String>) {
        let shown = redact::secrets(text.value(), &[(self.key.clone(), text.value().clone())]);
        if shown != *text.value() {
            *text = Formatted::new(shown);
        }
    }
}
