# Fails unless each SQLite file is inside the worktree. It runs in `rails runner`.
ActiveRecord::Base.configurations.configs_for(env_name: Rails.env).each do |config|
  next if File.expand_path(config.database).start_with?("#{ENV.fetch("TREEBERTH_PATH")}/")

  abort "worktrees would share the database #{config.database}; give it a relative path"
end
