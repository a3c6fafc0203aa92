/* Live scores for a drawing or a picture: what KlPreview is to filters. One request runs and one
 * waits, and it outlives its helper's crashes. Use it on the main thread. */
#pragma once

#include "digits/heat.h"
#include "digits/number.h"
#include "engine/client/model-source.h"

typedef struct KlRecognizer KlRecognizer;

#define KL_NEWEST_PLACE (-1)

typedef struct {
    const KlStrokes *strokes;
    KlSharedMemory *picture; /* the bytes of an image file, to read instead; or NULL */
    int place;               /* the one to show, or KL_NEWEST_PLACE */
    gboolean with_maps, with_heat;
} KlRecognitionRequest;

typedef struct {
    KlNumber number;    /* a picture's boxes are in the pixels that picture_opened() gave */
    int shown;          /* the place that the next two fields tell of, unless it is a blank */
    const guint8 *seen; /* KL_DIGIT_PIXELS values, 255 for ink */
    KlLayerMaps layers[KL_MAX_SHOWN_LAYERS];
    int n_layers; /* 0 unless they were asked for */
    KlCost cost;  /* 0 if nothing had to be scored */
    KlDeviceLabel device;
} KlRecognition;

/* Their arguments last until they return. Only the first two are required. */
typedef struct {
    void (*recognized)(const KlRecognition *recognition, void *data);
    void (*failed)(const GError *error, void *data);
    /* The answer to kl_recognizer_set_model(). After an @error, the last model is still in use. */
    void (*model_loaded)(const GError *error, void *data);
    /* @picture, shrunk for showing, in KL_FORMAT_DISPLAY; or else why it cannot be opened. */
    void (*picture_opened)(KlSharedMemory *picture, KlSize size, GBytes *pixels,
                           const GError *error, void *data);
    void (*notice)(const char *text, void *data);
    void (*gpu_missing)(void *data);
    void (*fell_back)(const char *notice, void *data); /* as in KlPreviewCallbacks */
    /* The heat map of the last recognition's shown place. It comes once requests have paused, and
     * a new one stops the work on it. */
    void (*explained)(const KlHeat *heat, void *data);
} KlRecognizerCallbacks;

KlRecognizer *kl_recognizer_new(KlBackend backend, const KlRecognizerCallbacks *callbacks,
                                void *data);
void kl_recognizer_free(KlRecognizer *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRecognizer, kl_recognizer_free)

void kl_recognizer_set_backend(KlRecognizer *self, KlBackend backend);

/* The backend that was set, or the CPU if that has taken over. */
KlBackend kl_recognizer_backend(const KlRecognizer *self);

void kl_recognizer_set_model(KlRecognizer *self, const KlModelSource *model);

/* The last one that loaded. */
const KlModelSource *kl_recognizer_model(const KlRecognizer *self);

/* Copies @request. */
void kl_recognizer_request(KlRecognizer *self, const KlRecognitionRequest *request);
