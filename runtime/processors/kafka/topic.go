package kafka

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/weir/weir/lang/graph"
	"github.com/weir/weir/runtime/component"
)

const (
	// batchOverhead is more than Kafka's framing of a batch with one record.
	batchOverhead = 512
	// deadLetterAllowance is room for the attributes of a failure.
	deadLetterAllowance = 64 << 10
	// Kafka frees whole segments only, and its default is 1 GiB a partition.
	segmentBytes = 64 << 20
)

var unfitForTopic = regexp.MustCompile(`[^a-zA-Z0-9._-]+`)

// topicName ends in a hash, as names are cut and simplified, and Kafka takes "." and "_" for the same.
func topicName(prefix string, name graph.QueueName) string {
	readable := unfitForTopic.ReplaceAllString(name.Name, "-")
	return fmt.Sprintf("%s%.120s-%.4x", cmp.Or(prefix, fmt.Sprintf("weir.%.8s.", name.Space)), strings.TrimRight(readable, "-"), sha256.Sum256([]byte(name.Name)))
}

func (q *queue) largestBatch() int {
	if q.dead {
		return int(q.config.MaxMessageSize) + batchOverhead + deadLetterAllowance
	}
	return int(q.config.MaxMessageSize) + batchOverhead
}

// findTopic makes the topic if it is missing.
func (q *queue) findTopic(ctx context.Context, admin *kadm.Client) (component.Opened, error) {
	for made := false; ; made = true {
		found, err := q.describe(ctx, admin)
		if !errors.Is(err, kerr.UnknownTopicOrPartition) && !errors.Is(err, kerr.LeaderNotAvailable) {
			return found, err
		}
		if !made {
			if err := q.create(ctx, admin); err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
				return found, fmt.Errorf("the topic cannot be made: %w", err)
			}
		}
		select { // until the brokers have heard of it
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return found, err
		}
	}
}

func (q *queue) create(ctx context.Context, admin *kadm.Client) error {
	cluster, err := admin.BrokerMetadata(ctx)
	if err != nil {
		return err
	}
	replicas := cmp.Or(q.config.ReplicationFactor, min(3, len(cluster.Brokers)))
	// Nothing expires from a queue: its readers delete what they have finished.
	retention := int64(-1)
	if q.dead {
		retention = q.config.DeadLetterRetention.Milliseconds()
	}
	settings := map[string]*string{}
	for name, value := range map[string]any{
		"cleanup.policy": "delete", "retention.ms": retention, "retention.bytes": -1, "segment.bytes": max(segmentBytes, q.largestBatch()),
		"max.message.bytes": q.largestBatch(), "min.insync.replicas": min(max(replicas-1, 1), 2), "unclean.leader.election.enable": false,
	} {
		settings[name] = new(fmt.Sprint(value))
	}
	made, err := admin.CreateTopic(ctx, int32(q.config.Partitions), int16(replicas), settings, q.name)
	switch {
	case err != nil && made.ErrMessage != "":
		return fmt.Errorf("%w %s", err, made.ErrMessage)
	case err != nil:
	case replicas < 3 && q.config.ReplicationFactor == 0:
		q.log.Warn().Msgf("made the topic %s with a replication factor of %d, as no more brokers are up; set replication_factor if that is meant", q.name, replicas)
	default:
		q.log.Info().Msg("made the topic " + q.name)
	}
	return err
}

func (q *queue) describe(ctx context.Context, admin *kadm.Client) (component.Opened, error) {
	topics, err := admin.ListTopics(ctx, q.name)
	if err = cmp.Or(err, topics.Error()); err != nil {
		return component.Opened{}, err
	}
	found := component.Opened{Limit: q.largestBatch() - batchOverhead, Generation: q.name + " " + topics[q.name].ID.String()}
	described, err := admin.DescribeTopicConfigs(ctx, q.name)
	if err != nil {
		return found, err
	}
	settings, err := described.On(q.name, func(c *kadm.ResourceConfig) error { return c.Err })
	for _, setting := range settings.Configs {
		switch value := setting.MaybeValue(); setting.Key {
		case "max.message.bytes":
			if limit, err := strconv.Atoi(value); err == nil {
				found.Limit = min(found.Limit, limit-batchOverhead)
			}
		case "retention.ms", "retention.bytes":
			if value != "-1" && !q.dead {
				q.log.Warn().Msgf("the topic %s has %s=%s, so Kafka may delete FlowFiles that still wait; set it to -1", q.name, setting.Key, value)
			}
		}
	}
	return found, err
}
