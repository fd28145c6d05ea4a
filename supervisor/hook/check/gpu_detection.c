/* Whether this node has what gres.conf's AutoDetect needs. Without it, slurmd finds no GPU, and
 * says so only among its notices. */
#include <dlfcn.h>
#include <strings.h>

#include "hook/check/review.h"
#include "hook/common/identity.h"
#include "hook/common/node_settings.h"

static const struct detector {
	const char *name, *plugin;
	const char *library; /* that slurmd loads, or NULL */
	const char *plugin_advice, *library_advice;
} detectors[] = {
	{"nvml", "gpu/nvml", "libnvidia-ml.so.1", "use the image compute-gpu, or AutoDetect=nvidia",
	 "NVIDIA's container runtime adds it for the driver capability `utility`"},
	{"rsmi", "gpu/rsmi", "librocm_smi64.so", "use the image compute-gpu", "install ROCm SMI"},
	{"oneapi", "gpu/oneapi", "libze_loader.so", "build Slurm with oneAPI",
	 "install Level Zero"},
	{"nrt", "gpu/nrt", NULL, "build Slurm with it", NULL},
	{"nvidia", "gpu/nvidia", NULL, "build Slurm with it", NULL},
};

static const struct detector *find_detector(const struct conf_line *line)
{
	for (size_t i = 0; line != NULL && i < COUNT_OF(detectors); i++)
		if (strcasecmp(conf_line_get(line, "AutoDetect"), detectors[i].name) == 0)
			return &detectors[i];
	return NULL;
}

static bool is_meant_to_have_gpus(const struct config *config)
{
	const struct slurm_node *node = identity_node(&config->nodes);
	AUTO_NODE_SETTINGS struct node_settings settings = {0};
	AUTO_FREE char *own = identity_given_attributes();

	if (node != NULL)
		return gres_count(&node->shape->gres, "gpu") > 0;
	node_settings_read(&settings, NODE_SETTINGS_DIRECTORY);
	return node_settings_name_gpus(&settings, own);
}

/* One gres.conf may serve nodes with and without GPUs, and its File lines work without detection. A
 * fault that the config in force has too is not held against a change. */
static bool is_harmless(const struct review *review, const char *node,
			const struct detector *detector)
{
	bool detected;
	AUTO_GRES_LIST struct gres_list listed = gres_of_node(&review->next.gres, node, &detected);

	if (!is_meant_to_have_gpus(&review->next))
		return true;
	if (review->has_now)
		return find_detector(gres_detection_line(&review->now.gres, node)) == detector;
	return gres_count(&listed, "gpu") > 0;
}

void gpu_detection_check(struct review *review, const char *node)
{
	const struct conf_line *line = gres_detection_line(&review->next.gres, node);
	const struct detector *detector = find_detector(line);
	struct buffer *findings;

	if (detector == NULL)
		return;
	findings = is_harmless(review, node, detector) ? &review->hook->warnings
						       : &review->hook->rejections;
	if (!plugins_has(&review->next.conf, detector->plugin))
		conf_say(line, findings, "AutoDetect=%s needs the plugin %s, which is not here; %s",
			 detector->name, detector->plugin, detector->plugin_advice);
	else if (detector->library != NULL && dlopen(detector->library, RTLD_LAZY) == NULL)
		conf_say(line, findings, "AutoDetect=%s needs %s, which is not here; %s",
			 detector->name, detector->library, detector->library_advice);
}
