#include "capture/cpu/topology.h"

#include <math.h>
#include <numa.h>

#include "capture/procfs.h"

#define CPU_DIRECTORY "%s/sys/devices/system/cpu/"

/* Favoured cores differ from their neighbours by a few percent, efficiency cores by far more. */
#define SLOW_CAPACITY_SHARE 0.8

static int first_cpu(const GArray *cpus, int fallback)
{
	return cpus->len ? g_array_index(cpus, int, 0) : fallback;
}

static int next_cpu(const GArray *cpus, int cpu)
{
	for (guint i = 0; i < cpus->len; i++)
		if (g_array_index(cpus, int, i) > cpu)
			return g_array_index(cpus, int, i);
	return first_cpu(cpus, cpu);
}

/* Caches are listed from the innermost. */
static int last_level_cache(const char *root, int cpu, int fallback)
{
	for (int index = 4; index >= 0; index--) {
		g_autoptr(GArray) cpus = procfs_cpu_list(
			CPU_DIRECTORY "cpu%d/cache/index%d/shared_cpu_list", root, cpu, index);

		if (cpus->len)
			return first_cpu(cpus, fallback);
	}
	return fallback;
}

static void read_place(struct topology *topology, const char *root, int cpu)
{
	g_autoptr(GArray) threads =
		procfs_cpu_list(CPU_DIRECTORY "cpu%d/topology/thread_siblings_list", root, cpu);
	struct cpu_place *place = &topology->places[cpu];

	if (!threads->len)
		return;
	place->online = true;
	place->core = first_cpu(threads, cpu);
	place->sibling = next_cpu(threads, cpu);
	place->cache = last_level_cache(root, cpu, place->core);
	topology->has_smt |= threads->len > 1;
}

static void read_nodes(struct topology *topology)
{
	struct bitmask *cpus;

	topology->nodes = 1;
	/* Containers often forbid the call that numa_available() tries; sysfs is enough here. */
	if (numa_max_node() < 1)
		return;
	topology->nodes = numa_max_node() + 1;
	cpus = numa_allocate_cpumask();
	for (int node = 0; node < topology->nodes; node++) {
		if (!numa_bitmask_isbitset(numa_nodes_ptr, node) || numa_node_to_cpus(node, cpus))
			continue;
		for (int cpu = 0; cpu < topology->cpus; cpu++)
			if (numa_bitmask_isbitset(cpus, cpu))
				topology->places[cpu].node = node;
	}
	numa_free_cpumask(cpus);
}

static void mark_slow(struct topology *topology, int cpu)
{
	if (cpu < topology->cpus)
		topology->is_hybrid = topology->places[cpu].slow = true;
}

/* Intel lists its efficiency cores under their PMU; elsewhere the scheduler has capacities. */
static void read_slow_cores(struct topology *topology, const char *root)
{
	g_autoptr(GArray) atoms = procfs_cpu_list("%s/sys/devices/cpu_atom/cpus", root);
	g_autofree double *capacities = g_new(double, topology->cpus);
	double highest = 0;

	for (guint i = 0; i < atoms->len; i++)
		mark_slow(topology, g_array_index(atoms, int, i));
	for (int cpu = 0; cpu < topology->cpus; cpu++) {
		capacities[cpu] =
			topology->places[cpu].online
				? procfs_number(CPU_DIRECTORY "cpu%d/cpu_capacity", root, cpu)
				: NAN;
		highest = fmax(highest, capacities[cpu]);
	}
	for (int cpu = 0; cpu < topology->cpus; cpu++)
		if (capacities[cpu] < SLOW_CAPACITY_SHARE * highest)
			mark_slow(topology, cpu);
}

struct topology *topology_read(const char *root, int possible_cpus)
{
	struct topology *topology =
		g_malloc0(sizeof(*topology) + possible_cpus * sizeof(struct cpu_place));

	topology->cpus = possible_cpus;
	for (int cpu = 0; cpu < possible_cpus; cpu++) {
		topology->places[cpu] =
			(struct cpu_place){.core = cpu, .cache = cpu, .sibling = cpu};
		read_place(topology, root, cpu);
	}
	read_nodes(topology);
	read_slow_cores(topology, root);
	return topology;
}
