/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Requests and replies as the socket tracepoints of Linux 6.3 show them. No payload is read. */
#include "core.h"

#define MSG_PEEK 2

static __always_inline bool is_unix(struct sock *sk)
{
	return sk->__sk_common.skc_family == AF_UNIX;
}

/* The thread is connecting to a listener, or sending the first message after that. */
static __always_inline bool opens_unix_connection(struct sock *sk, __u32 index,
						  struct task_state *thread)
{
	bool listens = sk->__sk_common.skc_state == BPF_TCP_LISTEN;
	struct unix_sock *unix_socket;
	struct unix_address *address;

	if ((!listens && !thread->thread.connecting) || !is_unix(sk))
		return false;
	unix_socket = (struct unix_sock *)address_of(sk);
	if (listens) {
		address = BPF_CORE_READ(unix_socket, addr);
		begin_unix_connection(index,
				      (__u64)address + bpf_core_field_offset(address->name) +
					      sizeof(short),
				      false);
	} else {
		bind_unix_sockets(thread, (__u64)BPF_CORE_READ(unix_socket, peer),
				  (__u64)unix_socket);
	}
	return true;
}

/* Under attach, a TCP client on this host shows its socket when the backend sends to it. */
static __always_inline bool is_peer_of(struct sock *sk, const struct connection *connection)
{
	struct sock *server = (struct sock *)connection->server_socket;

	return !is_unix(sk) &&
	       __builtin_bswap16(BPF_CORE_READ(server, __sk_common.skc_dport)) ==
		       sk->__sk_common.skc_num &&
	       __builtin_bswap16(sk->__sk_common.skc_dport) ==
		       BPF_CORE_READ(server, __sk_common.skc_num);
}

/* Fires with the receiving socket, before its reader is woken: the moment to pass the turn. */
SEC("tp_btf/sk_data_ready")
int BPF_PROG(on_data_ready, struct sock *sk)
{
	__u32 index = task_index((__u32)bpf_get_current_pid_tgid());
	struct task_state *task = task_at(index);
	struct connection *connection;
	__u64 socket = (__u64)sk;
	__u32 found;

	if (task && task->occupant == OCCUPANT_CLIENT) {
		if (unlikely(opens_unix_connection(sk, index, task)))
			return 0;
		connection = connection_at(task->thread.last_connection);
		if (connection && connection->server_socket == socket) {
			client_sends(connection);
			return 0;
		}
	} else if (task) {
		connection = connection_at(task->connection);
		if (settings.watches && connection && !connection->client_socket &&
		    is_peer_of(sk, connection))
			connection->client_socket = socket;
		if (connection && connection->client_socket == socket) {
			backend_sends(task, connection);
			return 0;
		}
	}

	found = connection_index(socket);
	connection = connection_at(found);
	if (!connection)
		return 0;
	if (connection->server_socket != socket) {
		reply_arrives(connection);
		return 0;
	}
	if (task && task->occupant == OCCUPANT_CLIENT)
		task->thread.last_connection = found;
	client_sends(connection);
	return 0;
}

SEC("tp_btf/sock_recv_length")
int BPF_PROG(on_receive, struct sock *sk, int length, int flags)
{
	struct task_state *task;
	struct connection *connection;

	if (length <= 0 || (flags & MSG_PEEK))
		return 0;
	task = current_task();
	if (task && task->occupant == OCCUPANT_CLIENT) {
		connection = connection_at(task->thread.last_connection);
		if (!connection || connection->client_socket != (__u64)sk) {
			task->thread.last_connection = connection_index((__u64)sk);
			connection = connection_at(task->thread.last_connection);
		}
		client_reads(connection);
		return 0;
	}
	connection = task ? connection_at(task->connection) : NULL;
	if (!connection || connection->phase == CONNECTION_STARTING)
		server_reads(address_of(sk));
	return 0;
}

/* Comes too late to pass the turn to a local peer, so it serves only those on other hosts. */
SEC("tp_btf/sock_send_length")
int BPF_PROG(on_send, struct sock *sk, int length)
{
	struct task_state *task = length > 0 ? current_task() : NULL;
	struct connection *connection;

	if (!task)
		return 0;
	if (task->occupant == OCCUPANT_CLIENT) {
		connection = is_unix(sk) ? NULL : connection_at(connection_index((__u64)sk));
		if (connection && !connection->server_socket)
			client_sends(connection);
	} else if (settings.watches) {
		connection = connection_at(task->connection);
		if (connection && !connection->client_socket &&
		    connection->server_socket == (__u64)sk)
			backend_sends(task, connection);
	}
	return 0;
}
