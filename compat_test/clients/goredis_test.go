package clients

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestGoRedis(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, *redis.Client){
		"leaderboard": goRedisLeaderboard,
		"watch":       goRedisWatch,
		"lease":       goRedisLease,
		"types":       goRedisTypes,
		"pubsub":      goRedisPubSub,
	} {
		for _, protocol := range []int{2, 3} {
			t.Run(fmt.Sprintf("%s resp%d", name, protocol), func(t *testing.T) {
				db := redis.NewClient(&redis.Options{
					Addr: startServer(t), Protocol: protocol, ReadTimeout: patience,
					MaxRetries: -1, // a resent command would hide a dropped connection
				})
				defer db.Close()
				test(t, db)
			})
		}
	}
}

func goRedisLeaderboard(t *testing.T, db *redis.Client) {
	ctx, pipe := t.Context(), db.Pipeline()
	for i := range 200 {
		pipe.ZAdd(ctx, "board", redis.Z{Score: float64(i), Member: fmt.Sprint("p", i)})
	}
	_, err := pipe.Exec(ctx)
	check(t, err)
	expect(t, db.ZIncrBy(ctx, "board", 1000.5, "p0").Result, 1000.5)
	expect(t, db.ZRevRangeWithScores(ctx, "board", 0, 1).Result,
		[]redis.Z{{Score: 1000.5, Member: "p0"}, {Score: 199, Member: "p199"}})
	expect(t, db.ZRevRankWithScore(ctx, "board", "p150").Result, redis.RankScore{Rank: 50, Score: 150})
	expect(t, db.SAdd(ctx, "friends", "p7", "p9", "stranger").Result, 3)
	expect(t, db.ZInterWithScores(ctx, &redis.ZStore{Keys: []string{"board", "friends"}, Weights: []float64{1, 0}}).Result,
		[]redis.Z{{Score: 7, Member: "p7"}, {Score: 9, Member: "p9"}})
}

func goRedisWatch(t *testing.T, db *redis.Client) {
	ctx := t.Context()
	claim := func(meanwhile func()) error {
		return db.Watch(ctx, func(tx *redis.Tx) error {
			meanwhile()
			_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.ZRem(ctx, "due", "job").Err() })
			return err
		}, "due")
	}
	err := claim(func() { expect(t, db.ZAdd(ctx, "due", redis.Z{Member: "job"}).Result, 1) })
	if !errors.Is(err, redis.TxFailedErr) {
		t.Fatalf("a claim that raced with a write: %v", err)
	}
	check(t, claim(func() { expect(t, db.ZCard(ctx, "due").Result, 1) }))
	expect(t, db.Exists(ctx, "due").Result, 0)
}

func goRedisLease(t *testing.T, db *redis.Client) {
	ctx := t.Context()
	lease := redis.NewScript(`
		local ids = redis.call('ZRANGE', KEYS[1], '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, 2)
		for _, id in ipairs(ids) do redis.call('ZADD', KEYS[1], 'XX', ARGV[1] + 1000, id) end
		return ids`)
	const epoch = 1_800_000_000_000
	takeAt := func(ms int64, want ...string) {
		t.Helper()
		expect(t, lease.Run(ctx, db, []string{"due"}, epoch+ms).StringSlice, append([]string{}, want...))
	}
	for i := range 3 {
		check(t, db.ZAdd(ctx, "due", redis.Z{Score: float64(epoch + i), Member: strconv.Itoa(i)}).Err())
	}
	takeAt(-1)
	takeAt(5, "0", "1")
	expect(t, db.ZRem(ctx, "due", "0").Result, 1)
	check(t, db.ScriptFlush(ctx).Err()) // the client must see NOSCRIPT, and send the script again
	takeAt(6, "2")
	takeAt(1004)
	takeAt(1005, "1")
}

func goRedisTypes(t *testing.T, db *redis.Client) {
	ctx := t.Context()
	expect(t, db.HSet(ctx, "job", "to", "ann", "tries", 1).Result, 2)
	expect(t, db.HIncrBy(ctx, "job", "tries", 2).Result, 3)
	expect(t, db.HGetAll(ctx, "job").Result, map[string]string{"to": "ann", "tries": "3"})

	expect(t, db.LPush(ctx, "ready", "a", "b").Result, 2)
	expect(t, db.BLMove(ctx, "ready", "active", "RIGHT", "LEFT", patience).Result, "a")
	expect(t, db.BRPop(ctx, patience, "none", "ready").Result, []string{"ready", "b"})

	event := redis.XMessage{ID: "1-1", Values: map[string]any{"event": "done"}}
	expect(t, db.XAdd(ctx, &redis.XAddArgs{Stream: "events", ID: event.ID, Values: event.Values}).Result, event.ID)
	expect(t, db.XRead(ctx, &redis.XReadArgs{Streams: []string{"events", "0"}, Block: patience}).Result,
		[]redis.XStream{{Stream: "events", Messages: []redis.XMessage{event}}})

	expect(t, db.BitField(ctx, "histogram", "OVERFLOW", "SAT", "INCRBY", "u16", "#3", 70000).Result, []int64{65535})

	expect(t, db.PExpire(ctx, "job", time.Millisecond).Result, true)
	eventually(t, "the hash expires", func() bool { return errors.Is(db.HGet(ctx, "job", "to").Err(), redis.Nil) })
}

func goRedisPubSub(t *testing.T, db *redis.Client) {
	ctx := t.Context()
	subscriber := db.PSubscribe(ctx, "jobs.*")
	defer subscriber.Close()
	next := func() (any, error) { return subscriber.ReceiveTimeout(ctx, patience) }
	expect(t, next, any(&redis.Subscription{Kind: "psubscribe", Channel: "jobs.*", Count: 1}))
	expect(t, db.Publish(ctx, "other", "no").Result, 0)
	expect(t, db.Publish(ctx, "jobs.mail", "yes").Result, 1)
	expect(t, next, any(&redis.Message{Pattern: "jobs.*", Channel: "jobs.mail", Payload: "yes"}))
}
