package compat

import (
	"errors"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
)

func (s setup) goRedis(t *testing.T) *redis.Client {
	t.Helper()
	db := redis.NewClient(&redis.Options{
		Addr: s.start(t), Protocol: s.protocol, DB: 1, ClientName: "compat",
		ReadTimeout: patience, WriteTimeout: patience, PoolSize: 8,
		MaxRetries: -1, // a resent command would hide a dropped connection
	})
	t.Cleanup(func() { _ = db.Close() })
	return db
}

type result[T any] interface {
	Result() (T, error)
	String() string
}

func expectResult[T comparable](t *testing.T, cmd result[T], want T) {
	t.Helper()
	if got, err := cmd.Result(); err != nil || got != want {
		t.Fatalf("%s, want %v", cmd, want)
	}
}

func TestLeaderboard(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		db, ctx := s.goRedis(t), t.Context()
		ann, bob, cy := redis.Z{Score: 10, Member: "ann"}, redis.Z{Score: 20, Member: "bob"}, redis.Z{Score: 15.5, Member: "cy"}
		expectResult(t, db.ZAdd(ctx, "board", ann, bob, cy), 3)
		expectResult(t, db.ZIncrBy(ctx, "board", 12.25, "ann"), 22.25)
		expectResult(t, db.ZAddGT(ctx, "board", redis.Z{Score: 5, Member: "bob"}), 0)
		expectResult(t, db.ZRevRankWithScore(ctx, "board", "bob"), redis.RankScore{Rank: 1, Score: 20})
		expectResult(t, db.ZRemRangeByRank(ctx, "board", 0, -3), 1)
		top, err := db.ZRevRangeWithScores(ctx, "board", 0, 9).Result()
		if want := []redis.Z{{Score: 22.25, Member: "ann"}, bob}; err != nil || !slices.Equal(top, want) {
			t.Errorf("the top is %v, %v; want %v", top, err, want)
		}
		if err := db.ZScore(ctx, "board", "cy").Err(); !errors.Is(err, redis.Nil) {
			t.Errorf("the score of a trimmed member: %v", err)
		}
	})
}

func TestPollingWorkersClaimEachDueJobOnce(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		const jobs, now = 300, 199
		db, ctx := s.goRedis(t), t.Context()
		for i := range jobs {
			expectResult(t, db.ZAdd(ctx, "queue", redis.Z{Score: float64(i), Member: i}), 1)
		}
		due := redis.ZRangeArgs{Key: "queue", Start: "-inf", Stop: now, ByScore: true, Count: 10}
		claims := make([][]string, 4)
		var workers sync.WaitGroup
		for w := range claims {
			workers.Go(func() {
				for {
					batch, err := db.ZRangeArgs(ctx, due).Result()
					if err != nil {
						t.Error(err)
					}
					if len(batch) == 0 {
						return
					}
					for _, job := range batch {
						if db.ZRem(ctx, "queue", job).Val() == 1 {
							claims[w] = append(claims[w], job)
						}
					}
				}
			})
		}
		workers.Wait()
		expectEachOnce(t, slices.Concat(claims...), now+1)
		expectResult(t, db.ZCard(ctx, "queue"), jobs-now-1)
	})
}

func TestBlockingWorkersGetEachJobOnce(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		const workerCount, jobsEach = 4, 50
		db, ctx := s.goRedis(t), t.Context()
		claims := make([][]string, workerCount)
		var workers sync.WaitGroup
		for w := range claims {
			workers.Go(func() {
				for range jobsEach {
					job, err := db.BZPopMin(ctx, patience, "queue").Result()
					if err != nil {
						t.Error(err)
						return
					}
					claims[w] = append(claims[w], job.Member.(string))
				}
			})
		}
		for i := range workerCount * jobsEach {
			if err := db.ZAdd(ctx, "queue", redis.Z{Member: i}).Err(); err != nil {
				t.Error(err)
			}
		}
		workers.Wait()
		expectEachOnce(t, slices.Concat(claims...), workerCount*jobsEach)
	})
}

// expectEachOnce checks that claims are the numbers below n.
func expectEachOnce(t *testing.T, claims []string, n int) {
	t.Helper()
	for i := range n {
		if !slices.Contains(claims, strconv.Itoa(i)) {
			t.Errorf("job %d was lost", i)
		}
	}
	if len(claims) != n {
		t.Errorf("%d claims of %d jobs", len(claims), n)
	}
}

// go-redis writes a whole pipeline before it reads, which deadlocks a server that waits to write.
func TestLongPipeline(t *testing.T) {
	eachDriver(t, func(t *testing.T, s setup) {
		const length = 200_000
		db, ctx := s.goRedis(t), t.Context()
		pipe := db.Pipeline()
		totals := make([]*redis.FloatCmd, length)
		for i := range totals {
			totals[i] = pipe.ZIncrBy(ctx, "board", float64(i), "player:"+strconv.Itoa(i))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			t.Fatal(err)
		}
		for i, total := range totals {
			if total.Val() != float64(i) {
				t.Fatalf("reply %d is %s", i, total)
			}
		}
		expectResult(t, db.ZRank(ctx, "board", "player:123456"), 123456)
	})
}

func TestWatchAndRetryLosesNoUpdate(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		const workerCount, updatesEach = 4, 25
		db, ctx := s.goRedis(t), t.Context()
		expectResult(t, db.ZAdd(ctx, "board", redis.Z{Member: "ann"}), 1)
		increment := func(tx *redis.Tx) error {
			score, err := tx.ZScore(ctx, "board", "ann").Result()
			if err != nil {
				return err
			}
			_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
				return pipe.ZAdd(ctx, "board", redis.Z{Score: score + 1, Member: "ann"}).Err()
			})
			return err
		}
		var workers sync.WaitGroup
		for range workerCount {
			workers.Go(func() {
				for done := 0; done < updatesEach; {
					if err := db.Watch(ctx, increment, "board"); err == nil {
						done++
					} else if !errors.Is(err, redis.TxFailedErr) {
						t.Error(err)
						return
					}
				}
			})
		}
		workers.Wait()
		expectResult(t, db.ZScore(ctx, "board", "ann"), workerCount*updatesEach)
	})
}
