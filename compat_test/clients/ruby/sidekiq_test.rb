# Runs a real Sidekiq process on scheduled jobs, with retries, a death and a cancellation.
require_relative "app"
require "sidekiq/api"

def expect(what, got, want)
  raise "#{what}: got #{got.inspect}, want #{want.inspect}" unless got == want
end

def runs(name) = Sidekiq.redis { |db| db.lrange("runs:#{name}", 0, -1) }.map(&:to_f)

due = (0...30).to_h { |i| ["j#{i}", Time.now.to_f + 1 + i * 0.02] }
due.each { |name, at| Record.perform_at(at, name, 0) }
Record.perform_async("flaky", 1)
Record.perform_async("doomed", 99)
Sidekiq::ScheduledSet.new.find_job(Record.perform_in(3600, "cancelled", 0)).delete

launch = 'require "sidekiq/cli"; Sidekiq::CLI.instance.tap(&:parse).run'
worker = Process.detach(spawn(RbConfig.ruby, "-e", launch, "--", "-r", File.join(__dir__, "app.rb"), "-c", "4"))
begin
  # The Go test that runs this program bounds the wait.
  until [*due.keys, "flaky"].sum { |name| runs(name).size } >= 32 && Sidekiq::DeadSet.new.size == 1 &&
      Sidekiq::ProcessSet.new.any? { |process| process["pid"] == worker.pid }
    raise "Sidekiq exited" unless worker.alive?
    # The backoff would take 15 s or more.
    Sidekiq::RetrySet.new.each { |job| job.reschedule(Time.now) if job.at > Time.now + 5 }
    sleep 0.05
  end
  Process.kill("TERM", worker.pid)
  expect("clean shutdown", worker.value.success?, true)
ensure
  Process.kill("KILL", worker.pid) if worker.alive?
end

expect("runs of scheduled jobs", due.keys.map { |name| runs(name).size }.uniq, [1])
expect("early jobs", due.select { |name, at| runs(name).first < at }, {})
expect("runs of the others", %w[flaky doomed cancelled].map { |name| runs(name).size }, [2, 2, 0])
expect("dead jobs", Sidekiq::DeadSet.new.map(&:args), [["doomed", 99]])
stats = Sidekiq::Stats.new
expect("processed and failed", [stats.processed, stats.failed], [34, 3])
expect("jobs left", [stats.scheduled_size, stats.retry_size, stats.enqueued], [0, 0, 0])
