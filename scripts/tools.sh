# shellcheck shell=bash
# Source this, then call need_* for each tool. Each installs what is missing, and says so.
# System packages come from apt or Homebrew; everything else goes under $TEST_TOOLS.

export TEST_TOOLS=${TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/treeberth-tools}
mkdir -p "$TEST_TOOLS/bin" "$TEST_TOOLS/cache"
PATH=$TEST_TOOLS/bin:$PATH:/usr/sbin # Debian keeps mariadbd in sbin

# Tests run with a private HOME, so name everything that tools would look for in the real one.
export CARGO_HOME=${CARGO_HOME:-$HOME/.cargo}
export RUSTUP_HOME=${RUSTUP_HOME:-$HOME/.rustup}
export PYENV_ROOT=${PYENV_ROOT:-$HOME/.pyenv}
export npm_config_cache=$TEST_TOOLS/cache/npm
export PNPM_HOME=$TEST_TOOLS/cache/pnpm
export YARN_CACHE_FOLDER=$TEST_TOOLS/cache/yarn
export YARN_GLOBAL_FOLDER=$TEST_TOOLS/cache/yarn-berry
export BUN_INSTALL_CACHE_DIR=$TEST_TOOLS/cache/bun
export UV_CACHE_DIR=$TEST_TOOLS/cache/uv
export PIP_CACHE_DIR=$TEST_TOOLS/cache/pip
export POETRY_CACHE_DIR=$TEST_TOOLS/cache/poetry
export GOCACHE=$TEST_TOOLS/cache/go
export GOMODCACHE=$TEST_TOOLS/cache/go-modules
export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
export NEXT_TELEMETRY_DISABLED=1

project_root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
apt_updated=

have() {
    local tool
    for tool; do command -v "$tool" >/dev/null || return; done
}

installing() { echo "Installing $1 $2..." >&2; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@" \
        </dev/null >&2
}

# system_install WHAT "APT PACKAGES" "HOMEBREW FORMULAE"
# shellcheck disable=SC2086 # the lists are split on purpose
system_install() {
    if have apt-get; then
        installing "$1" "with apt"
        [ -n "$apt_updated" ] || apt_get update || return
        apt_updated=1
        apt_get install -y --no-install-recommends $2
    elif have brew; then
        installing "$1" "with Homebrew"
        brew install $3 </dev/null >&2
    else
        echo "$1 is missing, and there is no apt-get or brew. Install it, then try again." >&2
        return 1
    fi
}

# Installed tools are linked to a folder that names their version, so a new pin reinstalls.
linked() { [ -x "$2" ] && [ "$(readlink "$TEST_TOOLS/bin/$1")" = "$2" ]; }
link() { ln -sf "$2" "$TEST_TOOLS/bin/$1"; }

npm_install() {
    local prefix=$1
    shift
    need_node || return
    installing "$*" "from npm"
    mkdir -p "$prefix"
    npm install --prefix "$prefix" --loglevel error "$@" </dev/null >&2
}

pip_install() {
    local venv=$1
    shift
    need_python || return
    installing "$*" "from PyPI"
    python3 -m venv --clear "$venv" && "$venv/bin/pip" install --quiet "$@" </dev/null >&2
}

# npm_tool COMMAND PACKAGE VERSION [THE PACKAGE'S NAME FOR THE COMMAND]
npm_tool() {
    local prefix=$TEST_TOOLS/npm/$1-$3
    local program=$prefix/node_modules/.bin/${4:-$1}
    linked "$1" "$program" || { npm_install "$prefix" "$2@$3" && link "$1" "$program"; }
}

# python_tool COMMAND VERSION
python_tool() {
    local venv=$TEST_TOOLS/python/$1-$2
    linked "$1" "$venv/bin/$1" || { pip_install "$venv" "$1==$2" && link "$1" "$venv/bin/$1"; }
}

conda_tool() {
    local prefix=$TEST_TOOLS/conda/$1
    installing "$1" "from conda-forge"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
        "$1" </dev/null >&2 && link "$1" "$prefix/bin/$1"
}

# Debian and Homebrew both keep the server's programs off PATH.
find_postgres() {
    local bin
    have initdb pg_ctl psql && return
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
    if [ ! -x "$bin" ] && have brew; then bin=$(brew --prefix)/opt/postgresql@17/bin/initdb; fi
    [ -x "$bin" ] && PATH=${bin%/*}:$PATH
}

need_postgres() {
    find_postgres ||
        { system_install Postgres "postgresql postgresql-client" postgresql@17 && find_postgres; }
}

need_node() { have node npm || system_install Node.js "nodejs npm" node; }
need_curl() { have curl || system_install curl curl curl; }
need_mercurial() { have hg || system_install Mercurial mercurial mercurial; }
need_subversion() { have svn svnadmin || system_install Subversion subversion subversion; }
need_git_lfs() { have git-lfs || system_install "Git LFS" git-lfs git-lfs; }
need_mariadb() { have mariadbd mariadb || system_install MariaDB mariadb-server mariadb; }
need_redis() { have redis-server redis-cli || system_install Redis redis-server redis; }
need_sqlite() { have sqlite3 || system_install SQLite sqlite3 sqlite; }
need_pgbouncer() { have pgbouncer || system_install PgBouncer pgbouncer pgbouncer; }
need_zsh() { have zsh || system_install zsh zsh zsh; }
need_git_crypt() { have git-crypt || system_install git-crypt git-crypt git-crypt; }
need_tmux() { have tmux || system_install tmux tmux tmux; }
# The tests of host names run on Linux only.
need_browser() {
    [ "$(uname)" = Linux ] || return 0
    have google-chrome || have chromium || system_install Chromium chromium chromium || return
    [ -z "$(LD_PRELOAD=libnss_wrapper.so sh -c : 2>&1)" ] || system_install nss_wrapper libnss-wrapper nss_wrapper
}

need_direnv() { have direnv || system_install direnv direnv direnv; }
need_shellcheck() { have shellcheck || system_install ShellCheck shellcheck shellcheck; }

# The client's Bash sandbox needs these on Linux, and nothing on macOS.
need_sandbox() {
    [ "$(uname)" != Linux ] || have bwrap socat || system_install bubblewrap "bubblewrap socat" ""
}

need_python() {
    python3 -c 'import ensurepip, venv' 2>/dev/null ||
        system_install Python "python3 python3-venv" python
}

# macOS's own Ruby is too old for the Rails example, and Homebrew's newest is too new.
find_ruby() {
    if ! have apt-get && have brew; then
        local bin
        bin=$(brew --prefix)/opt/ruby@3.3/bin
        [ -x "$bin/bundle" ] && PATH=$bin:$PATH
    else
        have ruby bundle
    fi
}

need_ruby() { find_ruby || { system_install Ruby "ruby bundler" ruby@3.3 && find_ruby; }; }

rails_bundle() {
    BUNDLE_GEMFILE=$project_root/examples/rails/Gemfile BUNDLE_FROZEN=true bundle "$@"
}

# The example's lockfile names Debian 12's versions. Other systems get those from RubyGems.
need_rails() {
    need_ruby || return
    if [ -d "$TEST_TOOLS/gems" ]; then export GEM_HOME=$TEST_TOOLS/gems; fi
    rails_bundle check >/dev/null 2>&1 && return
    system_install Rails \
        "ruby-railties ruby-activerecord ruby-pg ruby-dotenv puma ruby-dev libpq-dev" libpq || return
    rails_bundle check >/dev/null 2>&1 && return
    installing "the Rails example's gems" "from RubyGems"
    export GEM_HOME=$TEST_TOOLS/gems
    need_postgres && rails_bundle install </dev/null >&2
}

# Debian has the framework as a system library. Other systems get it from Packagist.
need_laravel() {
    if have apt-get; then
        [ -f /usr/share/php/Illuminate/autoload.php ] && have composer && php -m | grep pdo_pgsql >/dev/null && return
        system_install Laravel "php-cli php-pgsql composer php-laravel-framework" ""
        return
    fi
    have php composer || system_install PHP "" "php composer" || return
    export LARAVEL_AUTOLOAD=$TEST_TOOLS/laravel/vendor/autoload.php
    [ -f "$LARAVEL_AUTOLOAD" ] && return
    installing Laravel "from Packagist"
    mkdir -p "$TEST_TOOLS/laravel"
    composer --working-dir "$TEST_TOOLS/laravel" require laravel/framework:^8.83 </dev/null >&2
}

need_phpcs() { have phpcs || system_install PHP_CodeSniffer php-codesniffer php-code-sniffer; }

# Debian has the example's libraries as sources for GOPATH. Other systems get them as modules.
need_go() {
    if have apt-get; then
        export GO111MODULE=off GOPATH=/usr/share/gocode
        have go sql-migrate && [ -d $GOPATH/src/github.com/lib/pq ] && [ -d $GOPATH/src/github.com/joho/godotenv ] &&
            return
        system_install Go "golang-go sql-migrate golang-github-lib-pq-dev golang-github-joho-godotenv-dev" ""
        return
    fi
    have go || system_install Go "" go || return
    have sql-migrate && return
    installing sql-migrate "with Go"
    GOBIN=$TEST_TOOLS/bin go install github.com/rubenv/sql-migrate/sql-migrate@v1.7.0 </dev/null >&2
}

need_rubocop() {
    have rubocop && return
    if have apt-get; then
        system_install RuboCop rubocop ""
    else
        need_ruby || return
        installing RuboCop "from RubyGems"
        gem install --no-document --bindir "$TEST_TOOLS/bin" rubocop </dev/null >&2
    fi
}

need_claude() { npm_tool claude @anthropic-ai/claude-code 2.1.358; }
need_pnpm() { npm_tool pnpm pnpm 10.34.11; }
need_yarn() { npm_tool yarn yarn 1.22.22 && npm_tool yarn-berry @yarnpkg/cli-dist 4.19.0 yarn; }
need_bun() { npm_tool bun bun 1.5.0; }
need_husky() { npm_tool husky husky 9.1.7; }
need_turbo() { npm_tool turbo turbo 2.11.18; }
need_oxlint() { npm_tool oxlint oxlint 1.100.0; }
need_uv() { python_tool uv 0.14.0; }
need_poetry() { python_tool poetry 2.5.4; }
need_pipenv() { python_tool pipenv 2027.0.0; }
need_ruff() { python_tool ruff 0.17.8; }
need_mypy() { python_tool mypy 2.5.0; }

# Unoptimised, since that builds several times faster and it only runs migrations.
need_sqlx() {
    have sqlx && return
    installing sqlx-cli "from crates.io"
    CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug --locked --root "$TEST_TOOLS" \
        --no-default-features --features postgres --bin sqlx --version '^0.9' sqlx-cli </dev/null
}

# Only Compose v2 and later know `config --format`.
compose_works() { "$@" config --help 2>/dev/null | grep -e --format >/dev/null; }

# Docker finds its plugins through HOME, so link the plugin itself, which also runs alone.
link_compose_plugin() {
    local dir
    for dir in "$HOME/.docker" /usr/{local/,}{lib,libexec}/docker; do
        if compose_works "$dir/cli-plugins/docker-compose"; then
            link docker-compose "$dir/cli-plugins/docker-compose"
            return
        fi
    done
    return 1
}

need_compose() {
    if compose_works docker-compose || link_compose_plugin; then return; fi
    if have micromamba; then
        conda_tool docker-compose
        return
    fi
    local package=docker-compose
    if apt-cache show docker-compose-v2 >/dev/null 2>&1; then package=docker-compose-v2; fi
    system_install "Docker Compose" "$package" docker-compose || return
    if compose_works docker-compose || link_compose_plugin; then return; fi
    echo "This system packages only Compose v1. Install v2 or micromamba, then try again." >&2
    return 1
}

need_mise() {
    if have mise; then return; fi
    if have micromamba; then conda_tool mise; else system_install mise mise mise; fi
}

need_actionlint() {
    if have actionlint; then return; fi
    if have micromamba; then
        conda_tool actionlint
    else
        system_install actionlint actionlint actionlint
    fi
}

# The real loaders, against which the tests check edited env files.
need_env_loaders() {
    local modules=$TEST_TOOLS/node/node_modules
    if ! [[ -d $modules/dotenv && -d $modules/dotenv-expand && -d $modules/@next/env ]]; then
        npm_install "$TEST_TOOLS/node" dotenv@16.6.1 dotenv-expand@12.0.3 @next/env@15.5.31 || return
    fi
    "$TEST_TOOLS/venv/bin/python" -c 'import dotenv' 2>/dev/null ||
        pip_install "$TEST_TOOLS/venv" python-dotenv==1.2.5
}

need_test_tools() {
    local tool
    for tool in postgres node python curl mercurial subversion git_lfs git_crypt zsh pgbouncer mariadb redis sqlite rails laravel go \
        claude sandbox pnpm yarn bun uv poetry pipenv sqlx compose env_loaders tmux husky direnv mise turbo browser; do
        "need_$tool" || return
    done
}

need_lint_tools() {
    local tool
    for tool in shellcheck ruff mypy oxlint rubocop phpcs go actionlint; do
        "need_$tool" || return
    done
}
