require_relative "boot"

require "rails"
require "active_record/railtie"
require "action_controller/railtie"
require "rails/test_unit/railtie"
require "dotenv"

# The order of dotenv-rails: the first file to set a variable wins.
env_files = [".env.#{Rails.env}.local", ".env.local", ".env.#{Rails.env}", ".env"]
env_files.delete(".env.local") if Rails.env.test?
Dotenv.load(*env_files.map { |name| File.expand_path("../#{name}", __dir__) })

module Blog
  class Application < Rails::Application
    config.load_defaults 6.1
    config.api_only = true
    config.eager_load = false
    config.require_master_key = true
  end
end
