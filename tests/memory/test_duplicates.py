"""Which new entries are refused as near-duplicates."""

import pytest

from backstory.memory.duplicates import NearDuplicateError
from backstory.memory.entries import Draft, remember
from backstory.model import Scope


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The scheduler logs to syslog", "the scheduler logs to syslog."),
        ("The scheduler logs to syslog", "Our scheduler is logging to syslog"),
        ("The scheduler logs to syslog", "The scheduler never logs to syslog"),
        ("Use pnpm, never npm or yarn", "Never use yarn or npm; always use pnpm"),
        ("Webhook deliveries are retried 5 times", "Webhook deliveries are retried 12 times"),
        ("数据库迁移必须先在预发环境演练", "数据库迁移必须先在预发环境演练一遍"),
    ],
)
def test_a_rewording_or_a_changed_number_is_refused_and_the_old_one_named(store, old, new):
    first = remember(store, Draft(old), Scope()).entry
    with pytest.raises(NearDuplicateError, match=f"--supersedes {first.id}"):
        remember(store, Draft(new), Scope())
    assert remember(store, Draft(new), Scope(domain="other")).is_new
    assert remember(store, Draft(new), Scope(), force=True).is_new


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The scheduler logs to syslog", "The importer logs to syslog"),
        ("Logs of the client go to syslog over TLS", "Logs of the server go to syslog over TLS"),
        ("The gRPC timeout is 30 seconds in staging", "The gRPC timeout is 30 seconds in production"),
        ("Run pytest with xdist before a commit", "Run pytest with xdist before a release"),
        ("Kafka and Redis run in Docker on node1", "Kafka and Redis run in Docker on node2"),
        ("订单服务的日志写到 syslog 并且保留三十天", "支付服务的日志写到 syslog 并且保留三十天"),
    ],
)
def test_the_same_said_of_another_thing_is_kept(store, old, new):
    remember(store, Draft(old), Scope())
    assert remember(store, Draft(new), Scope()).is_new
