require "sidekiq"

url = "redis://127.0.0.1:#{Integer(ENV.fetch("PORT"))}/0"
Redis.silence_deprecations = true
Sidekiq.configure_client { |config| config.redis = {url: url} }
Sidekiq.configure_server do |config|
  config.redis = {url: url}
  config.options[:poll_interval_average] = 0.1 # also drops the 10 s wait before the first poll
  config.error_handlers.replace([->(error, _) { warn error.full_message unless error.message == "planned" }])
end

# Stores the time of each attempt, and fails the first few.
class Record
  include Sidekiq::Worker
  sidekiq_options retry: 1

  def perform(name, failures)
    attempt = Sidekiq.redis { |db| db.rpush("runs:#{name}", Time.now.to_f) }
    raise "planned" if attempt <= failures
  end
end
