/* Live scores for a drawing or a picture: what KlPreview is to filters. One request runs and one
 * waits, and it outlives its helper's crashes. Use it on the main thread. */
#pragma once

#include "digits/classifier.h"
#include "engine/client/model-source.h"

typedef struct KlRecognizer KlRecognizer;

typedef struct {
    KlPrediction prediction;
    const guint8 *seen; /* KL_DIGIT_PIXELS values, 255 for ink */
    KlLayerMaps layers[KL_MAX_SHOWN_LAYERS];
    int n_layers; /* 0 unless they were asked for */
    KlCost cost;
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

/* Asks for the scores of the bytes of an image file, or else of @strokes, which it copies. */
void kl_recognizer_request(KlRecognizer *self, const KlStrokes *strokes, KlSharedMemory *picture,
                           gboolean with_maps);
